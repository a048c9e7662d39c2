"""What the frozen app holds, on all three systems. build.py draws the icons, runs this, and wraps the result."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.building.osx import BUNDLE
from PyInstaller.config import CONF
from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, collect_submodules, copy_metadata
from PyInstaller.utils.hooks.qt import pyside6_library_info

HERE, WORK = Path(CONF["specpath"]), Path(CONF["workpath"])
ROOT, ICONS = HERE.parent, WORK.parent
sys.path[:0] = [str(ROOT), str(HERE)]

from notices import write_notices

from core import __version__
from core.engines import visual_cpp
from core.messages import available_languages

# A Qt plug-in is kept if its kind is here and its file's name holds one of these words, so "" keeps the whole kind. The
# others would bring in Qt Quick, QML, PDF and a second FFmpeg. PyAV decodes, and Qt's sound needs no media plug-in.
QT_PLUGINS = {
    "platforms": ("cocoa", "offscreen", "wayland", "windows", "xcb"),
    "platformthemes": ("",),
    "platforminputcontexts": ("compose", "ibus"),
    "styles": ("",),
    "iconengines": ("svg",),
    "imageformats": ("jpeg", "svg"),
    "wayland-decoration-client": ("",),
    "wayland-shell-integration": ("xdg-shell",),
}

# Our dependencies import these if they are installed, as they are for a developer. Dubroom needs none of them.
UNUSED_MODULES = """
    PIL PySide6.QtMultimediaWidgets _curses _pytest ctranslate2.converters faster_whisper fsspec huggingface_hub
    hypothesis lxml mcp.cli mypy onnx.reference pygments pytest readline rich setuptools tkinter torch transformers yaml
""".split()

# A Linux build takes along what Python links, and the small libraries that desktops often lack. The rest must be the
# system's own, to match its graphics drivers, fonts and sound server.
SYSTEM_LIBRARIES = """
    bz2 crypto expat ffi lzma mpdec sqlite3 ssl uuid
    va va-drm xcb-cursor xcb-icccm xcb-image xcb-keysyms xcb-render-util xcb-shape xcb-util
""".split()


def own_modules():
    """Every module of Dubroom's. The analysis would miss commands, pages and engines, which are imported by name."""
    for package in ("app", "core", "mcp_bridge", "resources"):
        for marker in (ROOT / package).rglob("__init__.py"):
            for path in marker.parent.glob("*.py"):
                yield ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def kept_plugins(kind, every_plugin=pyside6_library_info.collect_plugins):
    plugins = every_plugin(kind) if kind in QT_PLUGINS else []
    return [plugin for plugin in plugins if any(name in Path(plugin[0]).name for name in QT_PLUGINS[kind])]


def is_used(entry):
    """Leaves out Qt's translations into languages that Dubroom lacks, and its software OpenGL for Windows."""
    path = Path(entry[0])
    if path.suffix == ".qm":
        return path.stem in [f"qtbase_{language}" for language in available_languages()]
    return path.name != "opengl32sw.dll"


def windows_libraries():
    """The Visual C++ runtime is named here so that the build never depends on the builder's own, or lacks it."""
    shiboken = Path(find_spec("shiboken6").origin).parent
    return [
        *collect_dynamic_libs("ctranslate2"),
        *((str(shiboken / name), "shiboken6") for name in visual_cpp.LIBRARIES),
    ]


def windows_version():
    from PyInstaller.utils.win32 import versioninfo as info  # It needs packages that only Windows installs.

    numbers = (*map(int, __version__.split(".")), 0)
    texts = dict(ProductName="Dubroom", FileDescription="Dubroom", ProductVersion=__version__, FileVersion=__version__)
    table = info.StringTable("040904B0", [info.StringStruct(*text) for text in texts.items()])
    language = info.VarFileInfo([info.VarStruct("Translation", [0x0409, 0x04B0])])
    return info.VSVersionInfo(info.FixedFileInfo(numbers, numbers), [info.StringFileInfo([table]), language])


# Plug-ins are filtered before the analysis, so that the libraries which only the dropped ones link are never collected.
pyside6_library_info.collect_plugins = kept_plugins
analysis = Analysis(
    [str(HERE / "frozen_main.py")],
    pathex=[str(ROOT)],
    # chardet's compiled modules import others, which the analysis can't see. anyascii names its tables in a string.
    hiddenimports=[*sorted(own_modules()), *collect_submodules("chardet"), "anyascii._data"],
    excludes=UNUSED_MODULES,
    binaries=[
        *collect_dynamic_libs("espeakng_loader"),
        *(windows_libraries() if sys.platform == "win32" else []),
    ],
    datas=[
        *collect_data_files("resources"),
        *collect_data_files("core.store.migrations", include_py_files=True),  # Alembic runs them as files.
        *collect_data_files("anyascii"),
        *collect_data_files("budoux"),
        *collect_data_files("chardet"),
        *collect_data_files("espeakng_loader", includes=["espeak-ng-data"]),
        *collect_data_files("faster_whisper", includes=["assets/*.onnx"]),
        *collect_data_files("piper", includes=["espeak-ng-data", "hebrew", "tashkeel"]),
        *collect_data_files("py3langid"),
        *collect_data_files("pykakasi"),
        *collect_data_files("unicode_rbnf"),
        # These read their own version as they are imported.
        *(entry for name in ("httpcore2", "httpx2", "onnx") for entry in copy_metadata(name)),
    ],
    # pydantic reads the descriptions of the tools' arguments from the source.
    module_collection_mode={"core": "pyz+py"},
)
if sys.platform == "linux":
    analysis.exclude_system_libraries([f"lib{name}.so*" for name in SYSTEM_LIBRARIES])

modules = PYZ(analysis.pure)
files = list(filter(is_used, analysis.binaries + analysis.datas))
notices = write_notices(WORK, [Path(entry[1]) for entry in analysis.pure + files if entry[2] != "SYMLINK"])
files.append((notices.name, str(notices), "DATA"))
# This hook would load Qt into the proxy, the command line and every worker. PySide6's wheels find their plug-ins alone.
scripts = [script for script in analysis.scripts if script[0] != "pyi_rth_pyside6"]


def program(name, **options):
    return EXE(modules, scripts, exclude_binaries=True, name=name, **options)


if sys.platform == "win32":
    look = dict(
        icon=str(ICONS / "dubroom.ico"), version=windows_version(), manifest=str(HERE / "windows/dubroom.manifest")
    )
    # A shell doesn't wait for a program without a console, so there is a twin with one. build.py names it dubroom.com.
    programs = [program("dubroom", console=False, **look), program("dubroom-console", console=True, **look)]
elif sys.platform == "darwin":
    identity, entitlements = os.environ.get("MACOS_SIGNING_IDENTITY") or None, HERE / "macos/entitlements.plist"
    programs = [program("dubroom", console=False, codesign_identity=identity, entitlements_file=str(entitlements))]
else:
    programs = [program("dubroom")]

folder = COLLECT(*programs, files, name="dubroom")

if sys.platform == "darwin":
    media = dict(
        CFBundleTypeName="Video or sound",
        CFBundleTypeRole="Viewer",
        LSHandlerRank="Alternate",
        LSItemContentTypes=["public.movie", "public.audio"],
    )
    BUNDLE(
        folder,
        name="Dubroom.app",
        icon=str(ICONS / "dubroom.icns"),
        bundle_identifier="org.dubroom.Dubroom",
        version=__version__,
        info_plist=dict(
            CFBundleVersion=__version__,
            CFBundleDocumentTypes=[media],
            CFBundleLocalizations=available_languages(),
            LSApplicationCategoryType="public.app-category.video",
            LSMinimumSystemVersion="14.0",  # PyAV's and ONNX Runtime's wheels need it.
            NSMicrophoneUsageDescription="Dubroom uses the microphone only while you record your own take of a line.",
        ),
    )
