"""As much of the H.264 and HEVC bitstreams as seeking and splicing need: which NAL units a packet holds."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from core.media.bitstream.bits import PAST_HEADER, Bits, golomb

_START_CODE = re.compile(b"\0{2,}\1")
_H264_IDR, _H264_SPS, _H264_PPS, _H264_DELIMITER = 5, 7, 8, 9
_HEVC_BLA_N_LP, _HEVC_CRA, _HEVC_VPS, _HEVC_SPS, _HEVC_PPS, _HEVC_DELIMITER = 18, 21, 32, 33, 34, 35
_HEVC_ENTRIES = range(16, 22)
_HEVC_PREFIX_SEI, _DOLBY_RPU, _DOLBY_ENHANCEMENT_LAYER = 39, 62, 63
_HDR10_PLUS = b"\xb5\0\x3c\0\1\4"  # The ITU-T T.35 codes with which an SMPTE ST 2094-40 message begins.
# Beside the slices that nothing refers to: delimiters, filler, supplemental information and Dolby Vision's data.
_H264_DISPOSABLE, _HEVC_DISPOSABLE = {1, 6, 9, 12}, {0, 2, 4, 6, 8, 35, 38, 39, 40, 62}
_HEVC_SPARE_ID = 15  # Its Exp-Golomb code is one byte longer than that of 0, so what follows it stays aligned.
_HEVC_BEFORE_SPS_ID = 100
"""The layer counts, profile, tier and level take this many bits in a stream with one temporal layer."""


@dataclass(frozen=True, slots=True)
class Bitstream:
    hevc: bool
    length_size: int
    """The bytes before each unit that give its length. 0 where start codes part the units."""
    parameter_sets: tuple[bytes, ...]

    @staticmethod
    def of(codec: str, extradata: bytes) -> "Bitstream":
        """Reads the decoder configuration record of ISO/IEC 14496-15, or else parameter sets behind start codes."""
        hevc = codec == "hevc"
        if len(extradata) < (23 if hevc else 7) or _START_CODE.match(extradata):
            return Bitstream(hevc, 0, tuple(filter(None, _START_CODE.split(extradata))))
        sets, at = [], 23 if hevc else 5
        for _ in range(extradata[22] if hevc else 2):
            count = int.from_bytes(extradata[at + 1 : at + 3]) if hevc else int.from_bytes(extradata[at : at + 1]) & 31
            at += 3 if hevc else 1
            for _ in range(count):
                end = at + 2 + int.from_bytes(extradata[at : at + 2])
                sets.append(extradata[at + 2 : end])
                at = end
        return Bitstream(hevc, (extradata[21 if hevc else 4] & 3) + 1, tuple(filter(None, sets)))

    def units(self, data: bytes) -> list[bytes]:
        if not self.length_size:
            return [unit for unit in _START_CODE.split(data) if unit]
        units, at = [], 0
        while (start := at + self.length_size) < len(data):
            at = start + int.from_bytes(data[at:start])
            units.append(data[start:at])
        return [unit for unit in units if unit]

    def kind(self, unit: bytes) -> int:
        return unit[0] >> 1 & 63 if self.hevc else unit[0] & 31

    def is_entry(self, units: Sequence[bytes]) -> bool:
        """Whether decoding can start afresh here with no more than `closed` does to it."""
        return any(self.kind(unit) in (_HEVC_ENTRIES if self.hevc else (_H264_IDR,)) for unit in units)

    def is_disposable(self, units: Sequence[bytes]) -> bool:
        """Whether every other frame of a stream with one temporal layer decodes the same without this packet."""
        if self.hevc:
            return all(self.kind(unit) in _HEVC_DISPOSABLE for unit in units)
        # The whole byte is compared, so `nal_ref_idc` must be 0.
        return all(unit[0] in _H264_DISPOSABLE for unit in units)

    def has_other_sets(self, units: Sequence[bytes]) -> bool:
        """Whether they hold a parameter set that the container's record lacks."""
        kinds = (_HEVC_VPS, _HEVC_SPS, _HEVC_PPS) if self.hevc else (_H264_SPS, _H264_PPS)
        return any(self.kind(unit) in kinds and unit not in self.parameter_sets for unit in units)

    def has_room_for(self, spare: "Bitstream") -> bool:
        """Whether one record can hold HEVC's own sets and those made by `with_spare_ids`, with no id used twice."""
        for unit in set(self.parameter_sets) - set(spare.parameter_sets):
            bits, kind = Bits(unit[1:]), self.kind(unit)
            if kind == _HEVC_VPS and bits.fixed(4) == _HEVC_SPARE_ID:
                return False
            if kind == _HEVC_PPS and _HEVC_SPARE_ID in (bits.golomb(), bits.golomb()):
                return False
        return True

    def with_spare_ids(self, data: bytes) -> bytes:
        """x265's output, with parameter sets that can stand beside a source's. It has no option for their ids."""
        return self.packed(map(self._with_spare_id, self.units(data)))

    def _with_spare_id(self, unit: bytes) -> bytes:
        kind = self.kind(unit)
        if kind > _HEVC_PPS:
            return unit
        start = PAST_HEADER.match(unit)
        head = start[0] if start else unit
        bits = Bits(head[1:])
        if kind in (_HEVC_VPS, _HEVC_SPS):
            bits.fixed(4)
            bits.replace(0, f"{_HEVC_SPARE_ID:04b}")
        if kind != _HEVC_VPS:
            bits.at += {_HEVC_SPS: _HEVC_BEFORE_SPS_ID, _HEVC_PPS: 0}.get(kind, 1 + (kind in _HEVC_ENTRIES))
            for _ in range(1 + (kind == _HEVC_PPS)):  # A PPS has its own id and its SPS's.
                at, _ = bits.at, bits.golomb()
                bits.replace(at, golomb(_HEVC_SPARE_ID))
        return unit[:2] + bits.edited(realign=False) + unit[len(head) :]

    def has_enhancement_layer(self, units: Sequence[bytes]) -> bool:
        """Whether an HEVC frame comes with a second picture, as in Dolby Vision's profile 7."""
        return any(self.kind(unit) == _DOLBY_ENHANCEMENT_LAYER for unit in units)

    def dynamic_metadata(self, units: Sequence[bytes]) -> list[bytes]:
        """The units of an HEVC frame that hold its HDR10+ message and its Dolby Vision RPU."""
        return [
            unit
            for unit in units
            if self.kind(unit) == _DOLBY_RPU or (self.kind(unit) == _HEVC_PREFIX_SEI and _HDR10_PLUS in unit)
        ]

    def with_dynamic_metadata(self, units: Sequence[bytes], metadata: Sequence[bytes]) -> list[bytes]:
        """An HEVC frame with another's `dynamic_metadata`: the message goes before the slices, and the RPU last."""
        first_slice = next(at for at, unit in enumerate(units) if self.kind(unit) < _HEVC_VPS)
        messages = [unit for unit in metadata if self.kind(unit) == _HEVC_PREFIX_SEI]
        rpus = [unit for unit in metadata if self.kind(unit) == _DOLBY_RPU]
        return [*units[:first_slice], *messages, *units[first_slice:], *rpus]

    def closed(self, units: Sequence[bytes]) -> list[bytes]:
        """HEVC's open-GOP keyframe, marked as a broken link: the standard's own way to start again at a splice."""
        broken_link = bytes([_HEVC_BLA_N_LP << 1])
        return [broken_link + unit[1:] if self.hevc and self.kind(unit) == _HEVC_CRA else unit for unit in units]

    def self_contained(self, units: Sequence[bytes]) -> list[bytes]:
        """A keyframe that decodes whichever parameter sets a decoder saw last, as after a splice or a seek."""
        lead = int(self.kind(units[0]) == (_HEVC_DELIMITER if self.hevc else _H264_DELIMITER))
        return [*units[:lead], *(each for each in self.parameter_sets if each not in units), *units[lead:]]

    def packed(self, units: Iterable[bytes]) -> bytes:
        size = self.length_size
        return b"".join(piece for unit in units for piece in (len(unit).to_bytes(size) if size else b"\0\0\0\1", unit))

    @property
    def sequence_count(self) -> int:
        return sum(self.kind(unit) == (_HEVC_SPS if self.hevc else _H264_SPS) for unit in self.parameter_sets)
