display_information:
  name: Greenroom
  description: A soul for small talk and a panel of experts for decisions.
  background_color: "#1f4d3a"
features:
  app_home:
    home_tab_enabled: false
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: Greenroom
    always_online: false
  shortcuts:
    - name: Ask the panel
      type: message
      callback_id: voices
      description: Put this message to a panel of experts
  slash_commands:
    - command: /agent-soul
      description: Give this channel a voice
      usage_hint: "[name | random | show all | create | off]"
      should_escape: true
    - command: /voices
      description: Put a question to a panel of experts
      usage_hint: "[--decide | --map] [--ballot] [--with dmitri,kai] question"
      should_escape: true
    - command: /greenroom
      description: Help, status and controls
      usage_hint: "[help | status | decisions | note | stop | retry | export]"
      should_escape: true
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - channels:history
      - channels:join
      - channels:read
      - chat:write
      - chat:write.customize
      - commands
      - files:read
      - files:write
      - groups:history
      - groups:read
      - im:history
      - im:read
      - mpim:history
      - mpim:read
      - users:read
settings:
  event_subscriptions:
    bot_events:
      - app_mention
      - channel_deleted
      - group_deleted
      - member_joined_channel
      - message.channels
      - message.groups
      - message.im
      - message.mpim
  interactivity:
    is_enabled: true
  org_deploy_enabled: false
  socket_mode_enabled: true
  token_rotation_enabled: false
