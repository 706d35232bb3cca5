"""Files that are plainly secrets. This catches a key committed by accident; it is no scanner for passwords in code."""

import re

KEY_MARK = "PRIVATE KEY"

_NAMES = re.compile(
    r"\.env(?:[._-].*)?|.*\.env|\.envrc|\.dev\.vars|[._]netrc|\.(?:pgpass|npmrc|pypirc|htpasswd|git-credentials|dockercfg)"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?|credentials(?:\.json)?|client_secret.*\.json|secrets?\.(?:json|toml|ya?ml)"
    r"|kubeconfig|.*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfstate\.backup)"
)
_BLANK_FORM = re.compile(r"(?:^|[._-])(?:example|sample|template|dist|defaults)(?:$|\.)")
# Code that only mentions the header goes on with a quote, not with the key.
# Git reads this pattern too, so it keeps to the syntax that Python shares with POSIX.
KEY_PATTERN = (
    "-----(BEGIN|END) [A-Z0-9 ]{0,20}PRIVATE KEY( BLOCK)?-----"
    "([ \t\r\\\\]{0,9}$"
    "|(\\\\r)?\\\\n([\"'][ +\r]{0,9}$|[A-Za-z0-9_+/-]{9})"
    "| ?[A-Za-z0-9_+/]{20})"
)
_PRIVATE_KEY = re.compile(KEY_PATTERN, re.M)


def is_secret(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return bool(_NAMES.fullmatch(name)) and not _BLANK_FORM.search(name)


def holds_private_key(text: str) -> bool:
    return bool(_PRIVATE_KEY.search(text))


def withheld(path: str) -> str:
    return f"{path} is withheld, because it looks like a file of secrets."
