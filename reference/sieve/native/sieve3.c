/* Stage 3: odd numbers only, one bit each, which is set if the number is composite.
 *
 * Leaving out the even numbers halves the marks. On top of that:
 *   - Rows. Of every 30 numbers, 2, 3 and 5 divide all but eight. Each of those eight remainders is
 *     sieved by itself, as a row in which bit i stands for 30i + remainder. A prime p marks every
 *     p-th bit of every row, and one tile spans 240 times as many numbers as it has bytes.
 *   - Patterns. The smallest primes make most of the marks, but their marks repeat, so they are
 *     worked out once and then copied in with vector instructions.
 *   - Walks. Every other prime sets eight bits per loop turn, with constant masks.
 *   - Two cache levels. Short strides work tile by tile in level 1. Long strides would hardly
 *     touch a tile, so they work on a segment of several tiles in level 2.
 */
#include <string.h>

#include "sieve.h"

#define TILE_BYTES (32 * 1024) /* from `python -m benchmarks.sieve --sweep` */
#define TILES_PER_SEGMENT 8
#define PATTERN_PRIME_LIMIT 160
#define MAX_PATTERN_BYTES (24 * 1024)
#define WHEEL 30
#define WHEEL_PRIME_COUNT 3

static const int WHEEL_PRIMES[WHEEL_PRIME_COUNT] = {2, 3, 5};

/* Bit i is set if one of a few small primes divides i. That repeats after as many bytes as the
 * primes' product. A row's marks are the same, from byte `shift` on. */
typedef struct {
    uint8_t *bytes;
    int64_t period, shift;
} Pattern;

/* What all rows of a block use. */
typedef struct {
    Pattern patterns[PATTERN_PRIME_LIMIT];
    int pattern_count;
    Primes walking;
    int64_t *resume; /* for each walk: the byte of the segment at whose bit 0 it goes on */
    uint8_t *segment;
    int64_t tile_bytes, segment_bytes, spill_bytes;
} Sieve;

static void set_bit(uint8_t *bytes, int64_t bit) { bytes[bit >> 3] |= 1 << (bit & 7); }
static int get_bit(const uint8_t *bytes, int64_t bit) { return bytes[bit >> 3] >> (bit & 7) & 1; }

/* Groups the primes into as few patterns as stay small. Returns how many it made. */
static int make_patterns(const int64_t *primes, int64_t count, Pattern *patterns) {
    int made = 0;
    for (int64_t first = 0, last = 0; first < count; first = last) {
        int64_t period = 1;
        while (last < count && period * primes[last] <= MAX_PATTERN_BYTES) period *= primes[last++];
        uint8_t *bytes = allocate_zeroed(period, 1);
        for (int64_t k = first; k < last; k++)
            for (int64_t bit = 0; bit < 8 * period; bit += primes[k]) set_bit(bytes, bit);
        patterns[made++] = (Pattern){bytes, period, 0};
    }
    return made;
}

/* A byte spans 240 numbers, so the row begins where 240 * shift leaves its remainder. */
static void shift_to_row(Pattern *pattern, int remainder) {
    int64_t number = remainder;
    while (number % (8 * WHEEL) != 0) number += pattern->period;
    pattern->shift = number / (8 * WHEEL);
}

/* `position` is the tile's place in its row, in bytes. */
static void apply_pattern(Pattern pattern, uint8_t *restrict tile, int64_t size, int64_t position) {
    int64_t phase = (position + pattern.shift) % pattern.period;
    for (int64_t done = 0; done < size; phase = 0) {
        int64_t run = smaller(size - done, pattern.period - phase);
        for (int64_t i = 0; i < run; i++) tile[done + i] |= pattern.bytes[phase + i];
        done += run;
    }
}

/* Marks the prime's multiples in this row one by one, until one falls on bit 0 of a byte. */
static int64_t start_walk(int64_t prime, int remainder, uint8_t *segment, int64_t first_bit) {
    int64_t factor = first_multiple(prime, WHEEL * first_bit) / prime, turn = prime % WHEEL;
    /* The fourth power of each of the eight remainders is 1 mod 30, so the third divides by it. */
    factor += (remainder * turn * turn * turn + WHEEL - factor % WHEEL) % WHEEL;
    int64_t bit = prime * factor / WHEEL - first_bit;
    for (; bit % 8 != 0; bit += prime) set_bit(segment, bit);
    return bit / 8;
}

/* Eight steps of an odd stride cover `stride` bytes and hit each of the bits 0 to 7 once, always
 * at the same offsets. A turn is never cut short: what passes `end` lands in the bytes beyond,
 * whose marks are needed later anyway. */
static void advance_walks(Sieve *sieve, int64_t first, int64_t last, int64_t end) {
    const int64_t *strides = sieve->walking.values;
    int64_t *resume = sieve->resume;
    uint8_t *segment = sieve->segment;
    for (int64_t k = first; k < last; k++) {
        int64_t stride = strides[k], next = resume[k];
        int64_t offset[8];
        /* Step (bit * stride) mod 8 hits `bit`, because an odd square is 1 mod 8. */
        for (int bit = 0; bit < 8; bit++) offset[bit] = (bit * stride & 7) * stride >> 3;
        for (; next < end; next += stride)
            for (int bit = 0; bit < 8; bit++) segment[next + offset[bit]] |= 1 << bit;
        resume[k] = next;
    }
}

/* Counts the clear bits from `from` up to, but without, `to`. */
static int64_t count_clear_bits(const uint8_t *bytes, int64_t from, int64_t to) {
    int64_t set = 0, bit = from;
    for (; bit < to && bit % 64 != 0; bit++) set += get_bit(bytes, bit);
    for (; bit + 64 <= to; bit += 64) {
        uint64_t word;
        memcpy(&word, bytes + (bit >> 3), sizeof word);
        set += __builtin_popcountll(word);
    }
    for (; bit < to; bit++) set += get_bit(bytes, bit);
    return to - from - set;
}

/* Counts the block's numbers with this remainder that no pattern and no walk marks. */
static int64_t count_row(Sieve *sieve, Block block, int remainder) {
    int64_t low_bit = (block.low - remainder + WHEEL - 1) / WHEEL;
    int64_t high_bit = (block.high - remainder + WHEEL - 1) / WHEEL, end_byte = (high_bit + 7) / 8;
    int64_t count = 0, walks = 0, short_walks = 0;
    uint8_t *segment = sieve->segment;
    for (int k = 0; k < sieve->pattern_count; k++) shift_to_row(&sieve->patterns[k], remainder);
    memset(segment, 0, (size_t)(sieve->segment_bytes + sieve->spill_bytes));

    for (int64_t position = low_bit / 8; position < end_byte; position += sieve->segment_bytes) {
        int64_t size = smaller(sieve->segment_bytes, end_byte - position);
        int64_t first_bit = 8 * position, end_bit = first_bit + 8 * size;

        /* A prime joins in with the segment that holds its square. */
        for (; walks < sieve->walking.count; walks++) {
            int64_t prime = sieve->walking.values[walks];
            if (prime * prime / WHEEL >= end_bit) break;
            sieve->resume[walks] = start_walk(prime, remainder, segment, first_bit);
            if (prime <= sieve->tile_bytes / 2) short_walks = walks + 1;
        }

        for (int64_t start = 0; start < size; start += sieve->tile_bytes) {
            int64_t end = smaller(start + sieve->tile_bytes, size);
            for (int k = 0; k < sieve->pattern_count; k++)
                apply_pattern(sieve->patterns[k], segment + start, end - start, position + start);
            advance_walks(sieve, 0, short_walks, end);
        }
        advance_walks(sieve, short_walks, walks, size);
        count += count_clear_bits(segment, larger(low_bit, first_bit) - first_bit,
                                  smaller(high_bit, end_bit) - first_bit);

        /* The marks that spilled over are the start of the next segment. */
        memmove(segment, segment + size, (size_t)sieve->spill_bytes);
        memset(segment + sieve->spill_bytes, 0, (size_t)size);
        for (int64_t k = 0; k < walks; k++) sieve->resume[k] -= size;
    }
    return count;
}

static int64_t count_primes(Block block, int64_t tile_bytes) {
    Primes primes = sieving_primes(block);
    int64_t first = smaller(WHEEL_PRIME_COUNT, primes.count), small = first, count = 0;
    while (small < primes.count && primes.values[small] < PATTERN_PRIME_LIMIT) small++;

    /* The wheel's primes are in no row, and a pattern marks its own primes too. */
    for (int k = 0; k < WHEEL_PRIME_COUNT; k++)
        count += block.low <= WHEEL_PRIMES[k] && WHEEL_PRIMES[k] < block.high;
    for (int64_t k = first; k < small; k++) count += block.low <= primes.values[k];

    Sieve sieve = {.walking = {primes.values + small, primes.count - small}};
    sieve.pattern_count = make_patterns(primes.values + first, small - first, sieve.patterns);
    sieve.resume = allocate_zeroed(sieve.walking.count, sizeof *sieve.resume);
    sieve.tile_bytes = tile_bytes;
    int64_t row_bytes = (block.high - block.low) / (8 * WHEEL) + 2;
    sieve.segment_bytes = smaller(TILES_PER_SEGMENT * tile_bytes, row_bytes);
    sieve.spill_bytes = floor_sqrt(block.high) + 1; /* the longest turn of any walk */
    sieve.segment = allocate_zeroed(sieve.segment_bytes + sieve.spill_bytes, 1);

    for (int remainder = 1; remainder < WHEEL; remainder += 2)
        if (remainder % 3 != 0 && remainder % 5 != 0) count += count_row(&sieve, block, remainder);

    for (int k = 0; k < sieve.pattern_count; k++) free(sieve.patterns[k].bytes);
    free(sieve.segment);
    free(sieve.resume);
    free(primes.values);
    return count;
}

int main(int argc, char **argv) { return run_sieve(argc, argv, count_primes, TILE_BYTES); }
