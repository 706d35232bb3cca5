"""An image's real type and size, from its first bytes. A file's name and declared type prove nothing."""

import re
import struct

_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
}
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xff]")
_JPEG_FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_JPEG_MAX_SEGMENTS = 1000  # a camera writes a few dozen before the frame


def media_type(data: bytes) -> str | None:
    return next((name for name, signature in _SIGNATURES.items() if re.match(signature, data, re.DOTALL)), None)


def dimensions(data: bytes) -> tuple[int, ...] | None:
    """Width and height, or None if the header is damaged."""
    try:
        match media_type(data):
            case "image/png" if data[12:16] == b"IHDR":
                return struct.unpack_from(">II", data, 16)
            case "image/gif":
                return struct.unpack_from("<HH", data, 6)
            case "image/jpeg":
                return _jpeg_dimensions(data)
            case "image/webp":
                return _webp_dimensions(data)
    except struct.error:
        pass
    return None


def _jpeg_dimensions(data: bytes) -> tuple[int, ...] | None:
    """Steps from segment to segment, since one may hold a thumbnail with a size of its own."""
    position = 2
    for _ in range(_JPEG_MAX_SEGMENTS):
        if not (marker := _JPEG_MARKER.search(data, position)):
            break
        if marker[0][1] in _JPEG_FRAMES:
            return struct.unpack_from(">HH", data, marker.end() + 3)[::-1]
        position = marker.end() + struct.unpack_from(">H", data, marker.end())[0]
    return None


def _webp_dimensions(data: bytes) -> tuple[int, ...] | None:
    match data[12:16]:
        case b"VP8 ":
            return tuple(side & 0x3FFF for side in struct.unpack_from("<HH", data, 26))
        case b"VP8L":
            (bits,) = struct.unpack_from("<I", data, 21)
            return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
        case b"VP8X":
            return tuple(int.from_bytes(side, "little") + 1 for side in struct.unpack_from("3s3s", data, 24))
    return None
