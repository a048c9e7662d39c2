"""Searching the Help pages."""

from dataclasses import asdict

from pydantic import Field

from core import help
from core.commands.base import Command, Context, Data, Reply, Tool
from core.commands.reference import reference_text
from core.commands.registry import tools
from core.messages import tr


class HelpSection(Data):
    page: str
    title: str
    heading: str
    text: str


class HelpSections(Data):
    sections: tuple[HelpSection, ...]


class SearchHelp(Command[HelpSections]):
    """Search Dubroom's Help, in English: how to do something, or an error code's remedy. A tool's name gives its full
    reference, with every argument and limit.

    The best matching sections come in full.
    """

    tool = Tool("search_help", "Search Help", read_only=True)
    exclusive = False

    query: str = Field(min_length=1, max_length=500)
    """A few words, a question, a code such as `modelNotInstalled`, or a tool's name."""
    limit: int = Field(default=5, ge=1, le=10)
    """The most sections to return."""

    def run(self, context: Context) -> Reply[HelpSections]:
        found = list(help.search(self.query, self.limit))
        if command := tools().get(name := self.query.strip(" `")):
            found.insert(0, help.Section("tools", "Tool reference", name, reference_text(command)))
        sections = tuple(HelpSection(**asdict(section)) for section in found[: self.limit])
        return Reply(
            HelpSections(sections=sections),
            summary=tr("Matching sections: {count}.", count=len(sections)),
            next=tr("Answer from these sections, and say so if they don't cover the question.")
            if sections
            else tr("Search again with other English words, or with the error's code."),
        )
