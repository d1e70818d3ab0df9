"""n-tuples (Bledsoe and Browning, 1959): which thermometer bits address which RAM."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lutwise.errors import require
from lutwise.jit import kernel

from .arrays import Array, Ints
from .features import Feature
from .layers import MAX_TUPLE, Encoder, Layer, Lookup

MAX_TABLES = 1 << 16


@dataclass(frozen=True, eq=False)
class Tuples:
    """Bit `feature * levels + level` is `code[feature] > cuts[feature, level]`.

    The bits `mapping[ram]` are a RAM's address, first bit lowest. With `hashes`, a RAM is a Bloom
    filter of several tables: the address in table `k` is the XOR of `hashes[k, j]` over the bits
    `j` that are 1, and has `hash_bits` bits.
    """

    cuts: Ints
    mapping: Ints
    hashes: Ints | None = None
    hash_bits: int = 0

    def __post_init__(self) -> None:
        tables = self.rams * self.copies
        require(tables <= MAX_TABLES, f"the limit is {MAX_TABLES:,} tables, not {tables:,}")

    @property
    def rams(self) -> int:
        return len(self.mapping)

    @property
    def size(self) -> int:
        return int(self.mapping.shape[1])

    @property
    def copies(self) -> int:
        """Tables for each RAM."""
        return 1 if self.hashes is None else len(self.hashes)

    @property
    def address_bits(self) -> int:
        return self.size if self.hashes is None else self.hash_bits

    def take(self, rams: Ints | slice) -> Tuples:
        return replace(self, mapping=self.mapping[rams])

    def distinct(self) -> Tuples:
        """Without the RAMs that read the same bits as another."""
        return self.take(np.unique(np.sort(self.mapping), axis=0, return_index=True)[1])

    def addresses(self, codes: Ints) -> Array:
        """The address in each table, shaped `(rams * copies, rows)`."""
        addresses = np.zeros((self.rams, len(codes) + -len(codes) % 8), "<u8")
        _gather(np.ascontiguousarray(codes), *self._lanes, addresses)
        addresses = np.ascontiguousarray(addresses[:, : len(codes)])
        return addresses if self.hashes is None else _hash(addresses, self._hash_of_byte)

    def layers(self, features: Sequence[Feature], tables: Array, block_ram: bool) -> list[Layer]:
        """The encoder, if one is needed, and the lookup of `tables[table, address, bit]`."""
        feature, cut = self.mapping // self.cuts.shape[1], self.cuts.ravel()[self.mapping]
        compared = np.array([f.bits > 1 for f in features])[feature]
        pairs, pair = np.unique((feature << 32 | cut)[compared], return_inverse=True)
        wires = feature.copy()
        wires[compared] = len(features) + pair
        hashes = None if self.hashes is None else np.tile(self.hashes, (self.rams, 1))
        lookup = Lookup(wires.repeat(self.copies, axis=0), tables, hashes, block_ram)
        return [Encoder(pairs >> 32, pairs & 0xFFFFFFFF), lookup] if len(pairs) else [lookup]

    @cached_property
    def _lanes(self) -> tuple[Array, Array]:
        """Cuts and mapping as `_gather` takes them: level by level, and in whole bytes."""
        features, levels = self.cuts.shape
        lanes = self.mapping % levels * features + self.mapping // levels
        padded = np.pad(lanes, [(0, 0), (0, -self.size % 8)], constant_values=self.cuts.size)
        return self.cuts.T.astype(np.uint32, order="C"), padded.astype(np.uint32, order="C")

    @cached_property
    def _hash_of_byte(self) -> Array:
        """`[table, byte of the tuple, its value]`: XOR is linear, so bytes are hashed apart."""
        assert self.hashes is not None
        hashes = np.pad(self.hashes, [(0, 0), (0, -self.size % 8)]).reshape(self.copies, -1, 1, 8)
        bits = np.arange(256)[:, None] >> np.arange(8) & 1
        return np.asarray(np.bitwise_xor.reduce(hashes * bits, axis=-1), np.uint64)


def random_mapping(bits: Ints, size: int, rams: int | None, rng: np.random.Generator) -> Ints:
    """Split random permutations of the bits into `rams` tuples; by default, one permutation."""
    size = min(size, len(bits))
    per_permutation = -(-len(bits) // size)
    mappings = []
    for _ in range(-(-(rams or per_permutation) // per_permutation)):
        permutation = rng.permutation(bits)
        # The last tuple is filled up with bits that the first also reads.
        mappings.append(np.resize(permutation, (per_permutation, size)))
    return np.concatenate(mappings)[:rams]


def given_mapping(tuples: Any, bits: int) -> Ints:
    """A user's tuples. A short one repeats its own bits, which changes nothing that it learns."""
    rows = [np.asarray(row) for row in tuples] if np.iterable(tuples) else []
    require(
        rows
        and all(row.ndim == 1 and 1 <= len(row) <= MAX_TUPLE for row in rows)
        and all(row.dtype.kind in "iu" for row in rows),
        f"mapping must be a list of tuples, each of 1 to {MAX_TUPLE} bit numbers",
    )
    size = max(map(len, rows))
    mapping = np.array([np.resize(row, size) for row in rows], np.int64)
    stray = mapping[(mapping < 0) | (mapping >= bits)]
    require(not stray.size, f"mapping can name bits 0 to {bits - 1}, not {stray[:1]}")
    return mapping


def random_hashes(count: int, size: int, bits: int, rng: np.random.Generator) -> Ints:
    """H3 hashes (Carter and Wegman, 1979). Some wires pass straight through each, so that every
    address can be reached.
    """
    hashes = rng.integers(1, 1 << bits, (count, size))
    hashes[:, :bits] = 1 << np.arange(min(size, bits))
    return rng.permuted(hashes, axis=1)


@kernel
def _gather(codes: Array, cuts: Array, lanes: Array, addresses: Array) -> None:
    """Eight rows share each word, a byte each, so one shift moves a bit for all of them."""
    levels, features = cuts.shape
    words = np.zeros(cuts.size + 1, np.uint64)
    octets = addresses.view(np.uint8)
    for start in range(0, len(codes), 8):
        words[:] = 0
        for row in range(min(8, len(codes) - start)):
            values, one = codes[start + row], np.uint64(1) << np.uint64(8 * row)
            for level in range(levels):
                own, cut = words[level * features :], cuts[level]
                for feature in range(features):
                    own[feature] |= one if values[feature] > cut[feature] else np.uint64(0)
        for ram in range(len(lanes)):
            for byte in range(lanes.shape[1] // 8):
                word, first = np.uint64(0), np.uint64(8 * byte)
                for bit in range(8):
                    word |= words[lanes[ram, first + np.uint64(bit)]] << np.uint64(bit)
                first = np.uint64(8 * start + byte)
                for row in range(8):
                    octets[ram, first + np.uint64(8 * row)] = word >> np.uint64(8 * row)


@kernel
def _hash(addresses: Array, hash_of_byte: Array) -> Array:
    copies, octets, _ = hash_of_byte.shape
    hashed = np.zeros((len(addresses) * copies, addresses.shape[1]), np.uint64)
    for table in range(len(hashed)):
        wide = addresses[table // copies]
        for byte in range(octets):
            own = hash_of_byte[table % copies, byte]
            for row in range(len(wide)):
                hashed[table, row] ^= own[wide[row] >> np.uint64(8 * byte) & np.uint64(255)]
    return hashed
