"""Finding web and mail addresses, which translators keep as they are and voices spell out."""

import regex

# Without "www" or a scheme, only these endings tell an address from two sentences that lack a space between them.
_ENDINGS = "com|org|net|edu|gov|info|io|ai|app|dev|tv|eu|uk|us|ca|au|de|at|ch|fr|be|es|mx|ar|pt|br|it|nl"
_HOST = r"(?:[\p{Latin}0-9-]{1,63}\.){1,8}"
_PATH = r"(?:/[\p{Latin}0-9/_.~%?=&#+-]*(?<![.?]))?"
WEB_ADDRESS = regex.compile(
    rf"(?<![\p{{Latin}}0-9_.@+-])(?:(?i:https?://)(?P<address>{_HOST}[\p{{Latin}}0-9]+{_PATH})"
    rf"|(?P<address>(?:[\p{{Latin}}0-9_.+-]{{1,64}}@|(?i:www)\.){_HOST}[a-zA-Z]{{2,}}{_PATH})"
    rf"|(?P<address>(?![0-9]+\.){_HOST}(?:{_ENDINGS}|COM|ORG|NET){_PATH}))(?![\p{{Latin}}0-9])"
)
