"""What `jiyi serve` and `jiyi keys` say, in each language."""

from jiyi.cli.labels import in_locale
from jiyi.text import Language

LABELS: dict[Language, dict[str, str]] = {
    "en": {
        "made_key": "Open this link. Its admin key lasts until the server stops; JIYI_API_KEY sets a lasting one."
        " Ctrl-C stops the server.",
        "own_key": "Open this link, with #key= and your JIYI_API_KEY at its end. Ctrl-C stops the server.",
        "short_key": " That key is short enough to guess: use 16 random characters or more.",
        "exposed": "Other machines can reach this port, and keys travel in the clear: put an HTTPS proxy in front.",
        "created": "Key {id} reaches the user {user} alone. Copy it now: it cannot be shown again.",
        "no_keys": "There are no keys. Make one with: jiyi keys create --user ID",
        "no_such_key": "There is no such key. `jiyi keys list` shows their ids.",
        "revoked": "The key is revoked.",
    },
    "zh": {
        "made_key": "请打开这个链接。其中的管理密钥在服务停止后失效；设置 JIYI_API_KEY 可长期使用。按 Ctrl-C 停止。",
        "own_key": "请打开这个链接，并在末尾加上 #key= 和你的 JIYI_API_KEY。按 Ctrl-C 停止。",
        "short_key": "这个密钥太短，容易被猜到：请使用至少 16 个随机字符。",
        "exposed": "其他机器可以访问这个端口，而密钥以明文传输：请在前面加一层 HTTPS 代理。",
        "created": "密钥 {id} 只能访问用户 {user}。请现在复制，之后无法再次显示。",
        "no_keys": "还没有密钥。创建方法：jiyi keys create --user ID",
        "no_such_key": "没有这个密钥。`jiyi keys list` 可列出各密钥的编号。",
        "revoked": "密钥已撤销。",
    },
}


def server_labels() -> dict[str, str]:
    return in_locale(LABELS)
