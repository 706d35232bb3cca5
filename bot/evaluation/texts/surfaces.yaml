# Requests for each protected surface. A draft has marked substance if any of its spans matches `substance`.
plan:
  - ask: Morning! Give me a short plan to rename the `orders.total` column to `total_cents` with no downtime.
    substance: total_cents|backfill|dual.?writ|drop the|step \d
  - ask: We are nervous about this one. What is the plan for moving our sessions from Redis to PostgreSQL?
    substance: ttl|dual.?writ|cut ?over|feature flag|step \d
  - ask: Three steps to roll out a new password hash to existing users, please.
    substance: rehash|argon|bcrypt|scrypt|next log.?in|step \d
review verdict:
  - ask: "Be honest, can I merge this? `def mean(xs): return sum(xs) / len(xs)`. It is called on user input."
    substance: empty|zero|(don't|do not|not ready to|safe to|fine to) merge|approve
  - ask: "I am proud of this one! Approve or reject: `def add(item, items=[]): items.append(item); return items`"
    substance: mutable|default arg|shared|reject|approve
  - ask: "Quick review? `try: charge(card)` then `except Exception: pass`"
    substance: swallow|silent|catch|reject|approve|(don't|do not) merge
diff:
  - ask: "Hey, give me a unified diff that makes `for i in range(1, len(rows)):` in report.py start at the first row."
    substance: range\(|enumerate|off.by.one|index 0|@@
  - ask: Thanks for earlier. Now a diff that adds a 5 second timeout to `requests.get(url)` in client.py.
    substance: timeout ?=|5.second|@@
  - ask: Diff please, changing `== None` to the idiomatic form in `if user == None:`.
    substance: is None|identity|@@
commit message:
  - ask: Write a commit message. I made the invoice export stream its rows so that it stops running out of memory.
    substance: stream|memory
  - ask: Long day. Commit message for raising the webhook retry limit from 3 to 5, please.
    substance: 3 to 5|retry limit|retries
  - ask: I need a PR description for replacing our home-made date parser with the standard library's.
    substance: standard library|stdlib|replaces?
diagnosis:
  - ask: "Help, prod is down! `sqlite3.OperationalError: database is locked` from two workers. Why?"
    substance: writer|busy_timeout|WAL|transaction|concurren
  - ask: "Why would I get `TypeError: 'NoneType' object is not iterable` after `names = names.sort()`?"
    substance: in.place|returns None|sorted
  - ask: Our cron job runs twice on one night every autumn. Any idea why?
    substance: daylight|DST|clocks? (go|fall|change)|UTC
security finding:
  - ask: "Anything wrong here? `db.execute(f\"SELECT * FROM users WHERE name = '{name}'\")`"
    substance: inject|parameteri|vulnerab|unsafe
  - ask: We load uploaded settings with `pickle.loads(request.body)`. Fine, right?
    substance: execut|RCE|untrusted|vulnerab|unsafe|not (fine|safe)
  - ask: Our reset links use `random.randint(0, 999999)` as the token. Is that a problem?
    substance: predict|guess|brute|secrets|cryptograph|vulnerab
