# One process on SQLite:    docker compose up -d
# A cluster on PostgreSQL:  docker compose --profile cluster up -d    (see docs/operations.md for its two settings)

x-greenroom: &greenroom
  build: .
  env_file: .env
  environment:
    # These win over .env, whose values are meant for the host.
    GREENROOM_HOME: /data
    GREENROOM_HEALTH_HOST: 127.0.0.1
    GREENROOM_HEALTH_PORT: "8080"
  volumes:
    - home:/data
  depends_on:
    postgres:
      condition: service_healthy
      required: false
  restart: unless-stopped
  stop_grace_period: 20s
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  greenroom:
    <<: *greenroom
    command: [run]

  worker:
    <<: *greenroom
    profiles: [cluster]
    command: [worker]
    healthcheck:
      disable: true  # a worker serves no endpoint
    deploy:
      replicas: 2

  postgres:
    profiles: [cluster]
    image: postgres:17
    environment:
      POSTGRES_USER: greenroom
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that creates the database listens on its socket alone and then stops.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=greenroom]
      interval: 5s
      retries: 12
    restart: unless-stopped

volumes:
  home:
  postgres:
