"""What a provider's failure means for the user.

Assistants and logs see these messages, so none quotes the provider, whose words may hold the key or the address.
"""

import re

from core.engines.providers.registry import Provider
from core.errors import Code, DubroomError
from core.messages import mark, tr

_NO_CREDIT = re.compile(r"insufficient_quota|insufficient_credits|quota_exceeded|credit balance|spend_limit")
_BAD_KEY = re.compile(r"API_KEY_INVALID|invalid_api_key|API key not valid|valid API key")
_NO_SUCH_MODEL = re.compile(r"model_not_found|voice_not_found|voice_does_not_exist")
PLAN_LACKS_CLONING = mark("The plan at {name} doesn't include instant voice cloning. Choose one that does.")
_CLONING_LIMITS = {
    "can_not_use_instant_voice_cloning": PLAN_LACKS_CLONING,
    "voice_limit_reached": mark("The account at {name} has no room for another voice. Delete one, and try again."),
    "voice_add_edit_limit_reached": mark("The account at {name} has added as many voices as it may this month."),
}


def failure(provider: Provider, code: Code, message: str, **values: object) -> DubroomError:
    """`message` is marked for translation, and may hold `{name}`."""
    return DubroomError(code, tr(message, name=provider.name, **values), provider=provider.id)


def is_out_of_credit(status: int, body: str) -> bool:
    """OpenAI says so with a 429, ElevenLabs with a 401, Anthropic with a 400 and DeepL with a 456."""
    return status in (402, 456) or (status < 500 and _NO_CREDIT.search(body) is not None)


def refusal(provider: Provider, status: int, body: str) -> DubroomError:
    code = Code.PROVIDER_FAILED
    if limit := next((text for name, text in _CLONING_LIMITS.items() if name in body), ""):
        message = limit
    elif is_out_of_credit(status, body):
        message = mark("The account at {name} is out of credit or quota. Add some, or choose another engine.")
    elif status == 404 or _NO_SUCH_MODEL.search(body):
        message = mark("{name} has no such model or voice. Check its name, and the address in Settings → Providers.")
    elif status in (401, 403) or (status == 400 and _BAD_KEY.search(body)):  # Gemini answers it with 400.
        code = Code.API_KEY_INVALID
        message = mark("{name} refused the key. Enter a valid one that is allowed this work in Settings → Providers.")
    elif status == 429:
        code = Code.PROVIDER_RATE_LIMITED
        message = mark("{name} is limiting this account's requests. Finished work is kept: continue later.")
    elif status >= 500:
        message = mark("{name} failed (HTTP {status}). Finished work is kept: continue later.")
    elif status < 400:
        message = mark("{name} points to another address, which is not followed. Correct it in Settings → Providers.")
    else:
        message = mark("{name} refused the request (HTTP {status}). Check that it offers this model and language.")
    error = failure(provider, code, message, status=status)
    error.details["httpStatus"] = status
    return error


def clone_gone(provider: Provider) -> DubroomError:
    message = mark(
        "{name} no longer has this cloned voice. Lines that it has voiced are kept. For the others, choose another "
        "voice, or delete the clone and make it again."
    )
    return failure(provider, Code.CLONE_UNAVAILABLE, message)


def unreachable(provider: Provider) -> DubroomError:
    message = mark("{name} can't be reached. Check the connection, and the address in Settings → Providers.")
    return failure(provider, Code.PROVIDER_UNREACHABLE, message)


def unanswered(provider: Provider) -> DubroomError:
    message = mark(
        "{name} didn't finish its answer. It may have charged for the request, so that was not repeated. Finished work "
        "is kept: continue when you are ready."
    )
    return failure(provider, Code.PROVIDER_UNREACHABLE, message)


def malformed(provider: Provider) -> DubroomError:
    message = mark("The answer from {name} can't be read. Try again, or check the address in Settings → Providers.")
    return failure(provider, Code.PROVIDER_FAILED, message)


def unusable(provider: Provider) -> DubroomError:
    message = mark(
        "{name} keeps answering without a usable translation, so it was not asked again. Finished work is kept. "
        "Choose another model or translator."
    )
    return failure(provider, Code.PROVIDER_FAILED, message)
