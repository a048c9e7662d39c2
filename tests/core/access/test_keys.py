import os
import shutil
import subprocess
import sys

import keyring.backend
import keyring.backends.fail
import pytest

from core.access import keys
from core.errors import DubroomError
from tests.support.providers import KEY, MemoryKeyring, using_keyring

ORIGIN = "https://provider.example"


class PlainFileKeyring(keyring.backend.KeyringBackend):
    priority = -1
    get_password, set_password = MemoryKeyring.get_password, MemoryKeyring.set_password


class LockedKeyring(MemoryKeyring):
    def set_password(self, service, username, password):
        raise OSError(f"Can't store {password}")


@pytest.mark.parametrize("backend", [keyring.backends.fail.Keyring, PlainFileKeyring])
def test_without_a_system_keyring_no_key_is_saved(backend):
    with using_keyring(backend()):
        with pytest.raises(DubroomError, match="has no keyring, and keys are never saved in files") as caught:
            keys.store_key("openai", ORIGIN, KEY)
        assert caught.value.code == "keyringUnavailable"
        assert keys.stored_key("openai", ORIGIN) == ""


def test_a_locked_keyring_is_named_without_the_key():
    with using_keyring(LockedKeyring()), pytest.raises(DubroomError, match="Unlock it") as caught:
        keys.store_key("openai", ORIGIN, KEY)
    assert caught.value.__suppress_context__


@pytest.mark.parametrize("text", ["", "two words", "line\nX-Header: 1", "clé"])
def test_text_that_cannot_be_a_key_is_refused(text):
    with using_keyring(MemoryKeyring()), pytest.raises(DubroomError, match="not a key"):
        keys.store_key("openai", ORIGIN, text)


SESSION = """
printf password | gnome-keyring-daemon --unlock --components=secrets >/dev/null
"$0" -c "from core.access.keys import *; store_key('deepl', '$1', '$2'); store_key('openai', '$1', '$2')"
"$0" -c "from core.access.keys import *; remove_key('deepl'); remove_key('deepl')
print([stored_key('openai', '$1'), stored_key('openai', 'https://other.example'), stored_key('deepl', '$1')])"
"""


@pytest.mark.skipif(
    not (shutil.which("dbus-run-session") and shutil.which("gnome-keyring-daemon")), reason="needs GNOME Keyring"
)
def test_a_key_survives_in_a_real_secret_service_and_in_no_readable_file(tmp_path):
    private = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
    command = ["dbus-run-session", "--", "sh", "-ec", SESSION, sys.executable, ORIGIN, KEY]
    session = subprocess.run(command, env=private, capture_output=True, text=True, timeout=120)
    assert session.stdout.strip() == str([KEY, "", ""]), session.stderr
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert any(path.suffix == ".keyring" for path in files)
    assert not any(KEY.encode() in path.read_bytes() for path in files)
