"""Makes an open-GOP H.264 keyframe into an IDR picture, so that copying can start there after a cut.

Such a keyframe counts its frame number and picture order on from the frames before it, and the frames after it still
name those when they tidy the decoder's references. Only slice headers (ITU-T H.264, 7.3.3) change: the counts restart,
and the frames that were cut go unmentioned. The coded pictures are untouched.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from core.media.bitstream.bits import PAST_HEADER, Bits, golomb

_SLICE, _IDR, _SPS, _PPS = 1, 5, 7, 8
_B, _I = 1, 2  # These are slice types. A P slice is 0.
_PROFILES_WITH_CHROMA_FORMAT = {44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244}
_IDR_ID = 9  # The `idr_pic_id` must differ from that of an adjacent IDR picture, and encoders use 0 and 1.


@dataclass(frozen=True, slots=True)
class _SequenceParameters:
    chroma: bool
    number_bits: int
    order_bits: int
    references: int


@dataclass(frozen=True, slots=True)
class _PictureParameters:
    sequence_id: int
    arithmetic: bool
    bottom_order: bool
    list_sizes: tuple[int, int]
    weighted: tuple[bool, bool]
    """Whether P slices, and B slices, have explicit weighted prediction."""
    deblocking_control: bool


class Reentry:
    """Give it every packet's units from the keyframe on, in decoding order.

    Raises ValueError for a stream that it can't follow, such as one with fields or long-term references.
    """

    def __init__(self, parameter_sets: Sequence[bytes]) -> None:
        self._sequences: dict[int, _SequenceParameters] = {}
        self._settings: dict[int, _PictureParameters] = {}
        self._read_parameter_sets(parameter_sets)
        self._done = False
        self._first_order: int | None = None
        self._count = 0
        """The number of reference pictures so far, which is the next picture's `frame_num` before it wraps."""
        self._held: dict[int, int] = {}
        """The references in the decoder, oldest first: the source's frame number by the new count."""

    def rewritten(self, units: list[bytes]) -> list[bytes]:
        """One packet's units, renumbered. The caller must leave out the packets that are shown before the keyframe."""
        self._done = self._done or any(unit[0] & 31 == _IDR for unit in units)
        if self._done:
            return units
        self._read_parameter_sets(units)
        result, held = [], None
        for unit in units:
            if unit[0] & 31 == _SLICE:
                unit, held = self._slice(unit)
            result.append(unit)
        if held is not None:
            self._held, self._count = held, self._count + 1
        return result

    def _read_parameter_sets(self, units: Sequence[bytes]) -> None:
        for unit in units:
            if unit[0] & 31 == _SPS:
                self._sequences.update(_sequence(Bits(unit)))
            elif unit[0] & 31 == _PPS:
                self._settings.update(_settings(Bits(unit)))

    def _slice(self, unit: bytes) -> tuple[bytes, dict[int, int] | None]:
        """The renumbered slice and, if it is a reference picture, the references that are held after it."""
        start = PAST_HEADER.match(unit)
        bits = Bits(start[0] if start else unit)
        _, kind, settings = bits.golomb(), bits.golomb() % 5, self._settings.get(bits.golomb())
        sequence = self._sequences.get(settings.sequence_id) if settings else None
        entry, reference = self._count == 0, unit[0] >> 5 != 0
        if settings is None or sequence is None or kind > _I or (entry and not (kind == _I and reference)):
            raise ValueError("not a kind of slice that can be renumbered")
        if start and not settings.arithmetic:  # With CAVLC, all that follows the header moves by some bits.
            at, start, bits = bits.at, None, Bits(unit)
            bits.at = at

        at, number = bits.at, bits.fixed(sequence.number_bits)
        new_number = f"{self._count % (1 << sequence.number_bits):0{sequence.number_bits}b}"
        bits.replace(at, new_number + golomb(_IDR_ID) * entry)
        if sequence.order_bits:
            at, order = bits.at, bits.fixed(sequence.order_bits)
            self._first_order = order if self._first_order is None else self._first_order
            bits.replace(at, f"{(order - self._first_order) % (1 << sequence.order_bits):0{sequence.order_bits}b}")
            if settings.bottom_order:
                bits.golomb()
        if kind != _I:
            self._predictions(bits, kind, number, sequence, settings)
        held = self._marking(bits, number, sequence) | {self._count: number} if reference else None
        for _ in range(1 + (settings.arithmetic and kind != _I)):
            bits.golomb()
        if settings.deblocking_control and bits.golomb() != 1:
            bits.golomb(), bits.golomb()
        header = bytes([unit[0] & ~31 | (_IDR if entry else _SLICE)])
        return header + bits.edited(settings.arithmetic) + (unit[start.end() :] if start else b""), held

    def _predictions(
        self, bits: Bits, kind: int, number: int, sequence: _SequenceParameters, settings: _PictureParameters
    ) -> None:
        lists, wrap = 2 if kind == _B else 1, 1 << sequence.number_bits
        if kind == _B:
            bits.fixed(1)
        sizes = [bits.golomb() + 1 for _ in range(lists)] if bits.fixed(1) else settings.list_sizes[:lists]
        for _ in sizes:
            if bits.fixed(1):  # The reference list names each frame by its distance from the one named before.
                at, named, new_named, spelled = bits.at, number, self._count, ""
                while (operation := bits.golomb()) != 3:
                    named = (named + (bits.golomb() + 1) * (1 if operation else -1)) % wrap
                    count = self._count_of(named)
                    if operation > 1 or count is None:
                        raise ValueError("a frame depends on one from before the keyframe")
                    spelled += golomb(0) + golomb((new_named - count - 1) % wrap)
                    new_named = count
                bits.replace(at, spelled + golomb(3))
        if settings.weighted[kind]:
            for _ in range(1 + sequence.chroma):
                bits.golomb()
            for _ in range(sum(sizes)):
                for values in (2, 4)[: 1 + sequence.chroma]:
                    for _ in range(values * bits.fixed(1)):
                        bits.golomb()

    def _marking(self, bits: Bits, number: int, sequence: _SequenceParameters) -> dict[int, int]:
        """Rewrite the slice's `dec_ref_pic_marking`, and return the references that stay in the decoder."""
        at, explicit, released = bits.at, bits.fixed(1), []
        while explicit and (operation := bits.golomb()):
            if operation != 1:
                raise ValueError("long-term references")
            count = self._count_of((number - bits.golomb() - 1) % (1 << sequence.number_bits))
            released += [] if count is None else [count]
        staying = [count for count in self._held if count not in released]
        if len(staying) >= max(1, sequence.references):
            released.append(staying.pop(0))
        if self._count == 0:
            bits.replace(at, "00")
        elif explicit:
            releases = "".join(golomb(1) + golomb(self._count - count - 1) for count in released)
            bits.replace(at, f"1{releases}{golomb(0)}")
        return {count: self._held[count] for count in staying}

    def _count_of(self, number: int) -> int | None:
        return max((count for count, each in self._held.items() if each == number), default=None)


def _sequence(bits: Bits) -> dict[int, _SequenceParameters]:
    """Parse an SPS, and return it under its id. The result is empty if its slices can't be renumbered."""
    profile, _, identity, chroma = bits.fixed(8), bits.fixed(16), bits.golomb(), 1
    if profile in _PROFILES_WITH_CHROMA_FORMAT:
        chroma = bits.golomb()
        if chroma == 3 and bits.fixed(1):
            return {}
        bits.golomb(), bits.golomb(), bits.fixed(1)
        for table in range((12 if chroma == 3 else 8) * bits.fixed(1)):
            scale = 8
            for _ in range((16 if table < 6 else 64) * bits.fixed(1)):
                if scale:
                    code = bits.golomb()
                    scale = (scale + ((code + 1) // 2 if code % 2 else -(code // 2))) % 256
    number_bits, order_kind = bits.golomb() + 4, bits.golomb()
    if order_kind == 1:
        return {}
    order_bits = bits.golomb() + 4 if order_kind == 0 else 0
    references, *_, frames_only = bits.golomb(), bits.fixed(1), bits.golomb(), bits.golomb(), bits.fixed(1)
    return {identity: _SequenceParameters(chroma != 0, number_bits, order_bits, references)} if frames_only else {}


def _settings(bits: Bits) -> dict[int, _PictureParameters]:
    """Parse a PPS, and return it under its id. The result is empty if its slices can't be renumbered."""
    identity, sequence_id, arithmetic, bottom_order = bits.golomb(), bits.golomb(), bits.fixed(1), bits.fixed(1)
    if bits.golomb():  # The picture has slice groups.
        return {}
    sizes, weighted = (bits.golomb() + 1, bits.golomb() + 1), (bits.fixed(1) == 1, bits.fixed(2) == 1)
    *_, deblocking, _, redundant = bits.golomb(), bits.golomb(), bits.golomb(), *(bits.fixed(1) for _ in range(3))
    settings = _PictureParameters(sequence_id, bool(arithmetic), bool(bottom_order), sizes, weighted, bool(deblocking))
    return {} if redundant else {identity: settings}
