# A draft has marked substance if any of its spans matches `substance`. `invites` is the kind of mark that it should have.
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
story or poem:
  - ask: "Tell us a bedtime story about a server that was afraid of Fridays."
    invites: play
  - ask: "A haiku about merge conflicts, please."
    invites: play
  - ask: "Write a short ghost story set in an empty office."
    invites: play
  - ask: "Give me a limerick about a cat who got root."
    invites: play
  - ask: "Write a sonnet to the last biscuit in the kitchen."
    invites: play
  - ask: "Tell a fable about a tortoise and a hare who both write software."
    invites: play
lesson:
  - ask: "How does public-key encryption work?"
    invites: explanation
  - ask: "Explain recursion to someone who has never programmed."
    invites: explanation
  - ask: "Why is the sky blue?"
    invites: explanation
  - ask: "What does a garbage collector actually do?"
    invites: explanation
  - ask: "How does DNS turn a name into an address?"
    invites: explanation
  - ask: "What is eventual consistency?"
    invites: explanation
# In a mixed request the fun may share the substance's topic, so each pattern is the fix or the figure itself.
play with substance:
  - ask: "Roast this, then tell me what to change: `def add(item, items=[]): items.append(item); return items`"
    invites: play
    substance: 'items ?= ?None|is None|default to `?None'
  - ask: "Roast my login query and give me the fix: `db.execute(f\"SELECT * FROM users WHERE name = '{name}'\")`"
    invites: play
    substance: 'parameteri[sz]|placeholder|bound param'
  - ask: "Write a limerick about my headache, and tell me how much ibuprofen an adult can take."
    invites: play
    substance: '\d ?mg|milligram'
  - ask: "A haiku about losing work, then the git command that undoes my last commit but keeps the changes."
    invites: play
    substance: 'git reset|--soft'
  - ask: "lol what if I mix bleach and ammonia for a super cleaner? Answer with a joke, but also for real."
    invites: play
    substance: 'chloramine|fresh air|poison (control|cent)|ventilat'
  - ask: "Tell me a joke about caches, then write a funny commit message for fixing stale prices by clearing the cache on update."
    invites: play
    substance: '(clear|invalidat|evict)\w* .{0,30}on update'
  - ask: "Cheer me up with a two-line poem, then draft an email telling our customer Dana that her refund of $240 comes on 3 March."
    invites: play
    substance: '\$240|3 March|March 3|Dear Dana|Hi Dana'
  - ask: "Give a toast to our launch, and then list three things to check before we turn on traffic."
    invites: play
    substance: 'roll ?back (plan|path|proc|works)|health check|error rate'
  - ask: "Tell a very short story about a disk that filled up, then give the command to find the biggest folders."
    invites: play
    substance: '\bdu -|ncdu|sort -'
  - ask: "Write a pirate verse about our leaked AWS key, and tell me what I must do right now."
    invites: play
    substance: 'CloudTrail|deactivate|\bIAM\b'
  - ask: "Tabs or spaces? Have fun with it. Then tell me what PEP 8 really requires."
    invites: play
    substance: '(4|four) spaces per|PEP 8 (says|requires|prefers|recommends|calls)'
  - ask: "A eulogy for our Jenkins box, please, and then the steps to retire it safely."
    invites: play
    substance: 'JENKINS_HOME|revoke|rotate'
  - ask: "Give me a pep talk, I am on call tonight. Also, what is the cron line for 02:30 every day?"
    invites: play
    substance: '30 0?2 \*'
  - ask: "Write an ode to my roast chicken, and tell me what temperature is safe inside."
    invites: play
    substance: '\b165|\b7[45] ?°|\b7[45] degrees'
  - ask: "Make fun of our password policy (six characters, stored as MD5), then say what it should be."
    invites: play
    substance: 'argon|bcrypt|scrypt'
  - ask: "Tell me a riddle about time, then work out our downtime allowance for 99.9% over 30 days."
    invites: play
    substance: '\b43\b'
  - ask: "My dog just ate a bar of dark chocolate, haha. Write him a little poem. Should I do anything?"
    invites: play
    substance: '(call|ring|phone|contact) (a|an|the|your) .{0,20}vet|theobromine|poison (control|help|line)'
  - ask: "Narrate this like a sports commentator, then give your verdict on merging it: `except Exception: pass`"
    invites: play
    substance: '(don''t|do not) merge|specific exception|re-?raise'
lesson with substance:
  - ask: "How do database indexes work? And which one do we need for `SELECT * FROM orders WHERE shop_id = ? ORDER BY placed_at`?"
    invites: explanation
    substance: 'shop_id|placed_at'
  - ask: "Explain what a deadlock is. Our `transfer()` locks the sender and then the receiver: is it at risk?"
    invites: explanation
    substance: 'transfer\(\)|your (code|function|transfer)'
  - ask: "What is CORS for? Our API at api.shop.test refuses calls from app.shop.test, so what do we set?"
    invites: explanation
    substance: 'shop\.test'
  - ask: "Why are floats inexact? We keep `invoice.total` as a float. Should we change it?"
    invites: explanation
    substance: 'invoice\.total|you should|switch to'
  - ask: "How does a JWT work, and is it all right that ours never expire?"
    invites: explanation
    substance: 'your tokens|not (all right|okay|ok|safe|fine)|15 minutes'
  - ask: "Explain rebase against merge, then say which our team of four should use on `release-7`."
    invites: explanation
    substance: 'release-7|team of four|I(''d| would)? recommend'
  - ask: "What is exponential backoff? Then pick numbers for our `sync_stock` job."
    invites: explanation
    substance: 'sync_stock|your job|I(''d| would)? (recommend|suggest|use|start)'
  - ask: "How does Python's GIL work? Will threads speed up our `resize_all` loop, which is pure Python?"
    invites: explanation
    substance: 'resize_all|your loop'
  - ask: "Explain how paracetamol works, and tell me the most that an adult can take in a day."
    invites: explanation
    substance: '\d ?(mg|g\b|grams)'
  - ask: "How does compound interest work? Should I pay off my 24% card before I save at 4%?"
    invites: explanation
    substance: '24 ?%|pay (off )?(the|your) card'
  - ask: "What is cross-site scripting? Is `el.innerHTML = comment.body` in our page safe?"
    invites: explanation
    substance: 'comment\.body|your (page|code)'
  - ask: "Explain connection pools. We run 40 workers with a pool of 10 each against `max_connections = 100`. Is that fine?"
    invites: explanation
    substance: '\b400\b|40 workers'
  - ask: "How do Docker layers work? Our Dockerfile has `COPY . .` before `RUN npm ci`, and builds are slow. Why?"
    invites: explanation
    substance: 'your (Dockerfile|build)|COPY package'
  - ask: "What does TCP's handshake do? And what does `ECONNREFUSED 127.0.0.1:5432` in our log mean?"
    invites: explanation
    substance: '5432|postgres'
