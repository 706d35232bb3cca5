"""How a persona looks when nobody has drawn it: a colour, an emoji, and a portrait in that colour."""

import io
import zlib
from collections.abc import Collection

# Each colour with an emoji's short code. They are few, since Discord stores one portrait for each.
_LOOKS = (
    ("#dc2626", "fire"),
    ("#0891b2", "ocean"),
    ("#65a30d", "seedling"),
    ("#9333ea", "crystal_ball"),
    ("#ca8a04", "key"),
    ("#2563eb", "telescope"),
    ("#c2410c", "fox_face"),
    ("#0f766e", "turtle"),
    ("#be185d", "cherry_blossom"),
    ("#64748b", "anchor"),
    ("#92400e", "owl"),
    ("#4338ca", "crescent_moon"),
)
_SIDE = 128
_DRAWN_LARGER = 4  # and then reduced, which smooths the edges


def look_for(key: str, colours_taken: Collection[str] = ()) -> tuple[str, str]:
    """A colour and an emoji, unlike those taken for as long as any is left."""
    free = [look for look in _LOOKS if look[0] not in colours_taken] or _LOOKS
    return free[zlib.crc32(key.encode(errors="replace")) % len(free)]


def portrait(colour: str) -> bytes:
    """A PNG of a white head and shoulders on `#rrggbb`. The same colour gives the same picture."""
    from PIL import Image, ImageDraw  # slow to import, and rarely needed

    image = Image.new("RGB", (_SIDE * _DRAWN_LARGER,) * 2, colour)
    for box in ((42, 24, 86, 68), (22, 76, 106, 160)):
        ImageDraw.Draw(image).ellipse([edge * _DRAWN_LARGER for edge in box], fill="white")
    file = io.BytesIO()
    image.reduce(_DRAWN_LARGER).save(file, "PNG")
    return file.getvalue()
