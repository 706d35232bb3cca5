"""Where the modules and names of release 93b2aec are now. `souls/moved.py` acts on this table."""


def _in(module: str, names: str) -> dict[str, str]:
    return {name: f"{module}:{name}" for name in names.split()}


def _kept(names: str) -> dict[str, str]:
    """These have changed their arguments, and are kept as they were."""
    return _in("bot.released", names)


MOVED = {
    "adapters.discord.memo": "adapters.discord.cache",
    "bot.access": "bot.conversation.access",
    "bot.address": "bot.conversation.address",
    "bot.attachments": "bot.files.attachments",
    "bot.calls.asking": "bot.calls.tool_loop",
    "bot.calls.caller": "bot.calls.client",
    "bot.catch_up": "bot.runtime.catch_up",
    "bot.chat.answering": "bot.chat.answer",
    "bot.chat.drafting": "bot.chat.draft",
    "bot.chat.errands": "bot.chat.soul_line",
    "bot.chat.files": "bot.chat.attached",
    "bot.chat.listening": "bot.chat.when_to_answer",
    "bot.chat.queue": "bot.conversation.tasks",
    "bot.chat.session": "bot.conversation.session",
    "bot.chat.voice": "bot.chat.voicing",
    "bot.codec": "bot.ports.codec",
    "bot.commands.answers": "bot.conversation.questions",
    "bot.commands.control": "bot.released",
    "bot.commands.greenroom": "bot.released",
    "bot.commands.parsing": "bot.conversation.commands",
    "bot.commands.questions": "bot.conversation.questions",
    "bot.commands.record": "bot.released",
    "bot.commands.reports": "bot.released",
    "bot.commands.soul": "bot.commands.agent_soul",
    "bot.connections": "bot.runtime.connections",
    "bot.delivery": "bot.runtime.delivery",
    "bot.desk": "bot.conversation.locked",
    "bot.dispatch": "bot.runtime.dispatch",
    "bot.engine": "bot.runtime.engine",
    "bot.env_file": "bot.config.env_file",
    "bot.errors": "bot.config.errors",
    "bot.events": "bot.ports.events",
    "bot.history": "bot.conversation.history",
    "bot.images": "bot.files.images",
    "bot.intake": "bot.runtime.intake",
    "bot.jobs": "bot.conversation.jobs",
    "bot.logins": "bot.runtime.logins",
    "bot.logs": "bot.config.logs",
    "bot.mail": "bot.conversation.envelopes",
    "bot.panel.file": "bot.panel.stored",
    "bot.panel.hearing": "bot.panel.replies",
    "bot.panel.receipts": "bot.panel.delivered",
    "bot.panel.run": "bot.panel.step",
    "bot.panel.starting": "bot.panel.opening",
    "bot.pdf": "bot.files.pdf",
    "bot.posts": "bot.ports.posts",
    "bot.retention": "bot.runtime.retention",
    "bot.runners": "bot.runtime.runners",
    "bot.scheduler": "bot.runtime.scheduler",
    "bot.services": "bot.conversation.services",
    "bot.settings": "bot.config.settings",
    "bot.settling": "bot.runtime.idle",
    "bot.tools.channel": "bot.tools.history",
    "bot.tools.toolbox": "bot.calls.toolbox",
    "panel_agents.tasks.setting": "panel_agents.tasks.prompting",
    "storage.channels": "storage.subjects.channels",
    "storage.conversations": "storage.subjects.conversations",
    "storage.erasure": "storage.subjects.erasure",
    "storage.errands": "storage.subjects.tasks",
    "storage.identities": "storage.subjects.identities",
    "storage.inbox": "storage.subjects.inbox",
    "storage.logins": "storage.subjects.logins",
    "storage.memos": "storage.subjects.memos",
    "storage.outbox": "storage.subjects.outbox",
    "storage.panels": "storage.subjects.panels",
    "storage.posted": "storage.subjects.posted",
    "storage.postgres": "storage.postgres.database",
    "storage.postgres_connections": "storage.postgres.connections",
    "storage.postgres_copy": "storage.postgres.copy",
    "storage.postgres_jobs": "storage.postgres.jobs",
    "storage.postgres_listener": "storage.postgres.listener",
    "storage.postgres_locks": "storage.postgres.locks",
    "storage.postgres_schema": "storage.postgres.schema",
    "storage.questions": "storage.subjects.questions",
    "storage.records": "storage.subjects.records",
    "storage.replies": "storage.subjects.replies",
    "storage.sessions": "storage.subjects.sessions",
    "storage.spending": "storage.subjects.spending",
    "storage.sqlite": "storage.sqlite.database",
    "storage.sqlite_errors": "storage.sqlite.errors",
    "storage.sqlite_writer": "storage.sqlite.writer",
    "storage.turns": "storage.sqlite.turns",
}

# By old module: a name's new name in the module that took its place, or its `module:name`.
RENAMED = {
    "adapters.discord.memo": {"Memo": "Cache"},
    "bot.access": _kept("shut_out is_manager may_steer require_panel_user require_soul_changer require_manager")
    | _kept("require_repository_linker require_stopper RateLimit"),
    "bot.calls.caller": _kept("Caller") | {"Line": "ModelClient"},
    "bot.catch_up": _kept("fall_behind catch_up_platform try_catching_up"),
    "bot.chat.answering": _kept("answer fail_answer"),
    "bot.chat.drafting": _kept("prepare"),
    "bot.chat.errands": _kept("errand_work"),
    "bot.chat.files": _kept("files_meant"),
    "bot.chat.listening": _kept("follow_thread"),
    "bot.chat.queue": _kept("Errand ERRAND answer_name")
    | _in("bot.chat.answer", "Answer")
    | _in("bot.chat.soul_line", "SoulLine")
    | _in("bot.panel.topic", "FindQuestion"),
    "bot.chat.session": _kept("identity_for"),
    "bot.chat.voice": _kept("Splicer say_line"),
    "bot.commands.forget": {"ask": "bot.released:ask_forget", "confirm": "bot.released:confirm_forget"},
    "bot.commands.parsing": _kept("VERBS typed_command is_stop is_urgent answers_privately"),
    "bot.commands.questions": _kept("QUESTION TYPED_SECONDS")
    | _in("bot.panel.mode", "RECOMMENDATION SPACE_MAP ModeQuestion withdraw_mode_question")
    | _in("bot.commands.agent_soul", "SHOW_ALL SURPRISE SoulQuestion")
    | _in("bot.panel.opening", "REPLACE KEEP ReplaceQuestion")
    | _in("bot.commands.forget", "ERASE CANCEL ForgetQuestion")
    | _in("bot.panel.topic", "TopicQuestion"),
    "bot.commands.record": _in("bot.commands.decided", "LONGEST_DECISION"),
    "bot.commands.soul": {"run": "bot.released:run_soul"}
    | _in("bot.chat.serious_mode", "may_use_sentinels take_sentinel"),
    "bot.commands.voices": {"run": "bot.released:run_voices"},
    "bot.connections": _kept("Connections"),
    "bot.delivery": _kept("Delivery"),
    "bot.desk": {"Desk": "bot.released:LockedConversation", "open_desk": "lock_conversation"},
    "bot.history": _kept("read_history recent look_up"),
    "bot.jobs": _kept("Job"),
    "bot.logins": _kept("wait_for_login"),
    "bot.mail": {"file_event": "add_to_inbox", "file_receipt": "add_receipt"},
    "bot.panel.file": _kept("PanelFile"),
    "bot.panel.hearing": _kept("address_of"),
    "bot.panel.reflecting": {"file_memo": "save_memo"},
    "bot.panel.run": _kept("Run") | {"file_that_wants": "panel_that_wants"},
    "bot.panel.wording": _in("bot.conversation.small_print", "source_link linked quote"),
    "bot.panel.work": {"panel_work": "work_for"},
    "bot.retention": _kept("keep_pruning"),
    "bot.services": _kept("Services") | _in("bot.conversation.characters", "ARCHETYPE"),
    "bot.settling": _kept("wait_until_settled"),
    "bot.tools.channel": _kept("ChannelTools"),
    "bot.tools.toolbox": _kept("Toolbox"),
    "panel_agents.tasks.setting": _kept("Setting"),
    "storage.errands": {"Errands": "QueuedTasks"},
    "storage.sessions": {"Line": "SessionLine"},
}

# A function that is reached by an old path takes these arguments under their old names.
OLD_ARGUMENTS = {"locked": "desk", "stored": "file", "client": "line", "queued": "errand"}
