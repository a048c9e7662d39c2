"""Searching the Help pages."""

from pydantic import Field

from core import help
from core.commands.base import Command, Context, Data, Reply, Tool
from core.messages import tr


class HelpSection(Data):
    page: str
    title: str
    heading: str
    text: str


class HelpSections(Data):
    sections: tuple[HelpSection, ...]


class SearchHelp(Command[HelpSections]):
    """Search Dubroom's Help, which is in English, and get the best matching sections in full.

    Use it for how to do something in the app, and for the remedy of an error or warning code.
    """

    tool = Tool("search_help", "Search Help", read_only=True)
    exclusive = False

    query: str = Field(min_length=1, max_length=500)
    """A few words, a question or a code such as `modelNotInstalled`."""
    limit: int = Field(default=5, ge=1, le=10)
    """The most sections to return."""

    def run(self, context: Context) -> Reply[HelpSections]:
        sections = tuple(
            HelpSection(page=found.page, title=found.title, heading=found.heading, text=found.text)
            for found in help.search(self.query, self.limit)
        )
        return Reply(
            HelpSections(sections=sections),
            summary=tr("Matching sections: {count}.", count=len(sections)),
            next=tr("Answer from these sections, and say so if they don't cover the question.")
            if sections
            else tr("Search again with other English words, or with the error's code."),
        )
