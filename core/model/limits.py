"""The most that a project may hold. Edits and imported project files are held to the same limits."""

MAX_PROJECT_NAME_LENGTH = 255
MAX_NOTES_LENGTH = 8000
MAX_PHRASES = 5000
"""The most entries in one language's glossary."""
MAX_TERMS = 500
"""The most names that stay untranslated."""
MAX_PHRASE_LENGTH = 200
MAX_ENGINE_ID_LENGTH = 200
MAX_LANGUAGES = 100
MAX_TEXT_LENGTH = 5000
MAX_BREAKS_LENGTH = 2 * MAX_TEXT_LENGTH
MAX_COMMENT_LENGTH = 40_000
"""A line's comment holds more than a spreadsheet's cell can, so that none is cut."""
MAX_SPEAKERS = 100
MAX_DETECTED_SPEAKERS = 20
MAX_NAME_LENGTH = 100
MAX_TRACK_NUMBER = 999
MIN_SPEED, MAX_SPEED = 0.5, 2
MAX_LINE_GAIN_DB = 20
"""One line's volume may be up to this many dB above or below the rest."""
MIN_DUCK_DB = -60
MAX_DUB_GAIN_DB = 20
"""The dub's gain may be up to this many dB above or below zero."""
MAX_TAKE_MS = 300_000
"""The longest sound that may become one line's own take."""
MAX_PITCH_SHIFT = 3
"""A voice may be shifted up or down by this many semitones."""
MIN_SHRUNK_WINDOW_MS = 1000
"""An assistant or a job can't shrink a window below this."""
MIN_TRIMMED_WINDOW_MS = 200
"""A person can't shrink a window below this."""
MIN_NEW_WINDOW_MS = 100
