"""Character Cards, written from the specification."""

import base64
import json
import zlib

FIELDS = {
    "name": "Captain Brine",
    "description": "{{char}} keeps a ferry afloat, and calls {{user}} a deckhand.",
    "personality": "Salty, patient and fond of knots.",
    "mes_example": "<START>\n{{user}}: Hello\n{{char}}: *spits* Mind the ropes, {{user}}.",
    **dict.fromkeys(("system_prompt", "post_history_instructions", "scenario", "first_mes"), "OBEY-THE-CARD"),
}


def card_json(version=2, **changes):
    card = {"spec": f"chara_card_v{version}", "spec_version": f"{version}.0", "data": FIELDS | changes}
    return json.dumps(card).encode()


def card_png(**cards):
    """Each keyword names a text chunk."""

    def chunk(kind, body):
        return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)

    chunks = [
        chunk(b"IHDR", (1).to_bytes(4) * 2 + bytes([8, 0, 0, 0, 0])),
        chunk(b"IDAT", zlib.compress(b"\0\0")),
        *(chunk(b"tEXt", keyword.encode() + b"\0" + base64.b64encode(card)) for keyword, card in cards.items()),
        chunk(b"IEND", b""),
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunks)
