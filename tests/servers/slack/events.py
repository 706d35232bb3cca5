"""What Slack tells the app when something happens in the workspace. A part of `SlackServer`."""

from dataclasses import dataclass

from tests.servers.slack import rules
from tests.servers.slack.sockets import Envelope
from tests.servers.slack.workspace import APP, BOT_USER, TEAM, Channel, Refusal


@dataclass
class ResponseUrl:
    channel: Channel
    user: str
    at: float
    uses: int = 0


def _actor(user):
    return {"team": {"id": TEAM}, "user": {"id": user.id, "username": user.name.lower(), "team_id": user.team}}


class Events:
    def as_json(self, message, *, metadata=False):
        found = {"type": "message", "ts": message.ts, "team": TEAM, **message.versions[-1], **message.extra}
        if found.get("subtype") != "bot_message":
            found["user"] = message.user
        if message.thread or self.workspace.channels[message.channel].rooms.get(message.ts):
            found["thread_ts"] = message.thread or message.ts
        if message.metadata:
            found["metadata"] = message.metadata if metadata else {"event_type": message.metadata["event_type"]}
        if message.files:
            is_shared = self.workspace.channels[message.channel].sharing.get("is_ext_shared")
            found["files"] = [
                {"id": file.id, "file_access": "check_file_info"} if is_shared else self.file_json(file)
                for file in message.files
            ]
        return found

    def file_json(self, file):
        urls = dict.fromkeys(("url_private", "url_private_download"), f"{self.url}/files/{file.id}")
        described = {"name": file.name, "title": file.name, "mimetype": file.media_type, "size": file.size}
        return {"id": file.id, "file_access": "visible", **described, **urls, **file.extra}

    def emit(self, event):
        """Sends any event, subscribed to or not."""
        event = {"event_ts": event.get("ts") or self.workspace.stamp(), **event}
        authorizations = [{"team_id": TEAM, "user_id": BOT_USER, "is_bot": True, "is_enterprise_install": False}]
        payload = {"type": "event_callback", "team_id": TEAM, "api_app_id": APP, "authorizations": authorizations}
        payload |= {"event_id": self.workspace.new_id("Ev"), "event": event}
        return self.sockets.send(Envelope("events_api", payload))

    def announce(self, message):
        """Returns the envelopes: two for a mention in a channel."""
        channel = self.workspace.channels[message.channel]
        event = {**self.as_json(message, metadata=True), "channel": channel.id}
        return self._message_event(channel, event) + self._mention_event(channel, event)

    def announce_change(self, message):
        channel, now = self.workspace.channels[message.channel], self.workspace.stamp()
        edited = {**self.as_json(message), "edited": {"user": message.user, "ts": now}}
        event = {"type": "message", "subtype": "message_changed", "hidden": True, "ts": now, "channel": channel.id}
        event |= {"message": edited, "previous_message": {**edited, **message.versions[-2]}}
        return self._message_event(channel, event) + self._mention_event(channel, {**edited, "channel": channel.id})

    def remove(self, message):
        """Deletes a message. One that has replies leaves a tombstone."""
        channel, now = self.workspace.channels[message.channel], self.workspace.stamp()
        event = {"type": "message", "hidden": True, "ts": now, "channel": channel.id}
        event["previous_message"] = self.as_json(message)
        for file in message.files:
            self.workspace.uploads.pop(file.id, None)
        if channel.rooms.get(message.ts):
            message.user, message.files, message.metadata = "USLACKBOT", [], None
            message.versions.append({"text": "This message was deleted."})
            message.extra = {"subtype": "tombstone", "hidden": True}
            event |= {"subtype": "message_changed", "message": self.as_json(message)}
        else:
            channel.rooms[message.thread].remove(channel.by_ts.pop(message.ts))
            event |= {"subtype": "message_deleted", "deleted_ts": message.ts}
        return self._message_event(channel, event)

    def remove_channel(self, channel):
        channel.deleted = True
        name = "channel_deleted" if channel.kind == "channel" else "group_deleted"
        return self._subscribed(name, {"type": name, "channel": channel.id})

    def admit_bot(self, channel, inviter=""):
        channel.member = True
        content = {"text": f"<@{BOT_USER}> has joined the channel"}
        notice = self.workspace.add(channel, "", BOT_USER, content, extra={"subtype": "channel_join"})
        event = {"type": "member_joined_channel", "user": BOT_USER, "channel": channel.id, "team": TEAM}
        joined = self._subscribed("member_joined_channel", event | ({"inviter": inviter} if inviter else {}))
        return joined + self._message_event(channel, {**self.as_json(notice), "channel": channel.id})

    def slash_command(self, channel, user, command, text):
        def show(answer):
            try:
                self.methods.whisper(channel, user.id, answer)
            except Refusal as refusal:
                self.violations.append(f"an acknowledgement: {refusal}")

        payload = {"command": command, "text": text, "channel_id": channel.id, "channel_name": channel.name}
        payload |= {"team_id": TEAM, "user_id": user.id, "user_name": user.name.lower()}
        return self.sockets.send(Envelope("slash_commands", payload | self._interaction(channel, user), on_answer=show))

    def press(self, message, button, user):
        channel = self.workspace.channels[message.channel]
        container = {"type": "message", "message_ts": message.ts, "channel_id": channel.id}
        payload = {
            "type": "block_actions",
            **_actor(user),
            "channel": {"id": channel.id, "name": channel.name},
            "container": {**container, "is_ephemeral": bool(message.private_to)},
            "actions": [{**button, "block_id": "b1", "action_ts": self.workspace.stamp()}],
        }
        if not message.private_to:  # a private post is not sent back, so nothing here names its thread
            payload["message"] = self.as_json(message)
        return self.sockets.send(Envelope("interactive", payload | self._interaction(channel, user)))

    def submit(self, view, values, user, on_answer=None):
        payload = {"type": "view_submission", **_actor(user), "view": {**view, "state": {"values": values}}}
        return self.sockets.send(Envelope("interactive", payload, on_answer=on_answer))

    def shortcut(self, message, callback_id, user):
        channel = self.workspace.channels[message.channel]
        payload = {"type": "message_action", "callback_id": callback_id, "action_ts": self.workspace.stamp()}
        payload |= {"channel": {"id": channel.id, "name": channel.name}, "message_ts": message.ts}
        payload |= {"message": self.as_json(message), **_actor(user)}
        return self.sockets.send(Envelope("interactive", payload | self._interaction(channel, user)))

    def _interaction(self, channel, user):
        id = self.workspace.new_id("R")
        self.response_urls[id] = ResponseUrl(channel, user.id, self.workspace.clock())
        return {"api_app_id": APP, "trigger_id": f"1.2.{id}", "response_url": f"{self.url}/respond/{id}"}

    def _message_event(self, channel, event):
        if not channel.member:
            return []
        return self._subscribed(rules.MESSAGE_EVENTS[channel.kind], {**event, "channel_type": channel.kind})

    def _mention_event(self, channel, event):
        if channel.kind == "im" or not channel.member or f"<@{BOT_USER}>" not in event["text"]:
            return []
        mention = {name: value for name, value in event.items() if name != "subtype"}
        return self._subscribed("app_mention", mention | {"type": "app_mention"})

    def _subscribed(self, name, event):
        return [self.emit(event)] if name in self.subscriptions and rules.EVENT_SCOPES[name] in self.scopes else []
