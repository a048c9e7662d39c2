"""Pages of whole items within the reply budget, and cursors tied to a revision and a query."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, TypeVar

from pydantic import Field

from core.commands.envelope import REPLY_BUDGET_BYTES, cost, too_large
from core.commands.fields import EXPLAINED
from core.errors import Code, DubroomError, invalid
from core.fingerprint import fingerprint
from core.messages import tr

MOST_IN_A_PAGE = 100

Limit = Annotated[int, Field(ge=1, le=MOST_IN_A_PAGE, description="The most items in a page.")]
CursorText = Annotated[
    str | None, Field(max_length=200, description="The last page's nextCursor. Keep the other arguments."), EXPLAINED
]
Item = dict[str, Any]
T = TypeVar("T")

_AROUND_THE_ITEMS_BYTES = 2048


class Pager:
    def __init__(self, cursor: str | None, revision: int, *query: object) -> None:
        self._revision = revision
        self._query = fingerprint(*query)[:12]
        self.start = 0
        if cursor is not None:
            parts = re.fullmatch(r"([0-9a-f]{12})-([0-9a-f]{1,12})-([0-9a-f]{1,8})", cursor)
            if not parts or parts[1] != self._query:
                message = tr("The cursor belongs to another query. Keep the fields and filters, or leave it out.")
                raise invalid("cursor", message)
            if (earlier := int(parts[2], 16)) != revision:
                message = tr(
                    "The list changed since the cursor was made. Start again without it, with the same filters."
                )
                raise DubroomError(
                    Code.REVISION_CONFLICT, message, field="cursor", sinceRevision=earlier, revision=revision
                )
            self.start = int(parts[3], 16)

    def page(
        self, items: Iterable[tuple[int, T]], limit: int, copies: int = 1, reserved_bytes: int = 0
    ) -> tuple[list[T], str | None]:
        """Takes items with their positions from `start` on, and gives a page and the next cursor, if there is more.

        The reply holds each item `copies` times, and `reserved_bytes` of other data.
        """
        page: list[T] = []
        room = REPLY_BUDGET_BYTES - _AROUND_THE_ITEMS_BYTES - reserved_bytes
        for position, item in items:
            room -= cost(item) * copies
            if room < 0 and not page:
                raise too_large()
            if room < 0 or len(page) == limit:
                return page, f"{self._query}-{self._revision:x}-{position:x}"
            page.append(item)
        return page, None


def more_advice(cursor: str | None) -> str:
    return tr("There is more: call again with cursor set to nextCursor, and the same arguments.") if cursor else ""
