"""The Help viewer, on the pages and the search that assistants use too."""

import re

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QTextCursor, QTextTable, QTextTableFormat
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QTextBrowser, QWidget

from app.dialogs.base import Dialog
from app.session import Session
from app.theme import theme
from app.widgets import Label, column, frame, named, row, search_field
from core import help
from core.help import Page, Section
from core.messages import tr

_PAGE_ORDER = (
    "getting-started",
    "editing",
    "speakers-and-voices",
    "glossary",
    "sound",
    "languages",
    "subtitles",
    "captions",
    "review",
    "exporting",
    "series",
    "library",
    "video-tools",
    "assistant",
    "assistant-tasks",
    "assistant-privacy",
    "models",
    "providers",
    "settings",
    "shortcuts",
    "command-line",
    "installing",
    "errors",
)
_PLACE = Qt.ItemDataRole.UserRole


class HelpDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget, query: str = "") -> None:
        super().__init__(parent, tr("Dubroom Help"))
        self._session = session
        self._pages: dict[str, Page] = {}
        self._shown = ""
        self.search = search_field(tr("Search Help"), self._search)
        self.topics = named(QListWidget(), tr("Topics"), "sidebar")
        self.topics.setWordWrap(True)
        self.topics.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._nothing = Label(kind="muted", wrap=True)
        self.page = named(QTextBrowser(openLinks=False), tr("Page"), "page")
        side = frame("", column(self.search, self._nothing, self.topics))
        side.setFixedWidth(260)
        self.setLayout(row(side, self.page, spacing=14, margins=(14, 14)))
        self.resize(940, 620)
        self.topics.currentItemChanged.connect(lambda item: self._show(*item.data(_PLACE)) if item else None)
        self.search.returnPressed.connect(self.topics.setFocus)
        self.page.anchorClicked.connect(self._follow_link)
        self.search.setText(query)
        session.run(help.pages, self._loaded)

    def _loaded(self, pages: tuple[Page, ...]) -> None:
        places = {name: place for place, name in enumerate(_PAGE_ORDER)}
        ordered = sorted(pages, key=lambda page: places.get(page.name, len(places)))
        self._pages = {page.name: page for page in ordered}
        self._search()

    def _search(self) -> None:
        query = self.search.text()

        def found(sections: list[Section]) -> None:
            if query == self.search.text():
                self._list(sections)

        if query.strip() and self._pages:
            self._session.run(lambda: help.search(query, 20), found, owner=self)
        elif self._pages:
            self._list([Section(page.name, page.title, "", "") for page in self._pages.values()])

    def _list(self, sections: list[Section]) -> None:
        self.topics.clear()
        for section in sections:
            item = QListWidgetItem(" › ".join(filter(None, (section.title, section.heading.replace("`", "")))))
            item.setData(_PLACE, (section.page, section.heading))
            self.topics.addItem(item)
        self._nothing.say("" if sections else tr("Nothing matches. Try other words."))
        self.topics.setCurrentRow(0)

    def _follow_link(self, url: QUrl) -> None:
        if url.scheme() == "https":
            QDesktopServices.openUrl(url)
        elif (name := url.path().removesuffix(".md") or self._shown) in self._pages:
            self.search.clear()
            self.topics.setCurrentRow(list(self._pages).index(name))
            self._show(name, url.fragment())

    def _show(self, name: str, heading: str) -> None:
        """`heading` is the text or the anchor of the heading to scroll to."""
        self._shown = name
        self.page.setMarkdown(self._pages[name].text)
        document = self.page.document()
        document.setDocumentMargin(24)
        block, wanted = document.begin(), None
        while block.isValid():
            cursor, style = QTextCursor(block), block.blockFormat()
            if style.headingLevel():
                style.setTopMargin(22 if style.headingLevel() > 1 else 0)
                wanted = block if _anchor(block.text()) == _anchor(heading) else wanted
            if not cursor.currentTable() and not style.nonBreakableLines():
                style.setBottomMargin(8)
            cursor.setBlockFormat(style)
            block = block.next()
        for table in document.rootFrame().childFrames():
            if isinstance(table, QTextTable):
                look = table.format()
                look.setBorderBrush(theme.colour("border"))
                look.setBorderStyle(QTextTableFormat.BorderStyle.BorderStyle_Solid)
                look.setCellPadding(6)
                look.setTopMargin(8)
                look.setBottomMargin(12)
                table.setFormat(look)
        if wanted:
            document.size()  # This lays out the whole page, which the scroll bar's range needs.
            self.page.verticalScrollBar().setValue(
                round(document.documentLayout().blockBoundingRect(wanted).top()) - 16
            )


def _anchor(heading: str) -> str:
    """A heading as the fragment of a Markdown link spells it."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
