// An inclusive prefix sum by the flat algorithm: scan each thread's partition, scan the
// partitions' totals, then add the total from the left to each partition.
//
// On a whole array that is two trips through main memory, which is the bottleneck. So:
//   - The algorithm runs on one cache-sized block after another, and the adding step finds its
//     partition still in the cache.
//   - A thread adds to an earlier partition while it scans the next, so memory is never idle.
//   - There is no barrier. A thread needs the others' totals of a block only two blocks later, so
//     one that falls a little behind keeps nobody waiting.
//   - The scan works on vectors, so it keeps up with memory.
//
//     g++ -fopenmp -O3 -Wall prefix_sum.cpp && OMP_NUM_THREADS=4 ./a.out [SIZE]
#include <omp.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

#ifndef ELEMENT
#define ELEMENT int
#endif

// From `python -m benchmarks.prefix_sum --sweep`. Smaller partitions make the threads meet more
// often, and larger ones leave the cache before their offsets are added.
#ifndef PARTITION_BYTES
#define PARTITION_BYTES (128 * 1024)
#endif

namespace flat_scan {

using std::size_t;

// Integers are added as unsigned. A partition's total may overflow even though every prefix sum
// fits, and only unsigned overflow is sure to wrap around and cancel out.
using Sum = std::conditional_t<std::is_integral<ELEMENT>::value, std::make_unsigned<ELEMENT>,
                               std::common_type<ELEMENT>>::type;

constexpr size_t kPartitionSize = PARTITION_BYTES / sizeof(Sum);
constexpr size_t kLag = 2;  // in blocks, from scanning a partition to adding its offset
constexpr size_t kLineBytes = 64;
constexpr size_t kPrefetchDistance = 4096 / sizeof(Sum);

struct Span {
    Sum* data;
    size_t size;
};

// The handout's split: of the size % threads leftover elements, the first ranks take one each.
Span partition_of(Span block, size_t rank, size_t threads) {
    const size_t share = block.size / threads, leftover = block.size % threads;
    return {block.data + rank * share + std::min(rank, leftover), share + (rank < leftover)};
}

// Scans `fresh` from index `done` on, adds `offset` to `scanned` likewise, and returns the total.
inline Sum scan_and_add_scalar(Span fresh, Span scanned, Sum offset, size_t done, Sum total) {
    for (size_t i = done; i < fresh.size; ++i) fresh.data[i] = total += fresh.data[i];
    for (size_t i = done; i < scanned.size; ++i) scanned.data[i] += offset;
    return total;
}

template <typename T, size_t Bytes>
struct VectorOf {
    typedef T type __attribute__((vector_size(Bytes)));
};

// Turns the lanes into their prefix sums by adding copies shifted by 1, 2, 4, ... lanes.
template <typename Mask, size_t Shift = 1, typename Vector, size_t... Lane>
[[gnu::always_inline]] inline void scan_lanes(Vector& sums, std::index_sequence<Lane...> lanes) {
    if constexpr (Shift < sizeof...(Lane)) {
        sums += __builtin_shuffle(Vector{}, sums, Mask{(sizeof...(Lane) + Lane - Shift)...});
        scan_lanes<Mask, 2 * Shift>(sums, lanes);
    }
}

// Always inlined, so that it is compiled for the instruction set of whichever function calls it.
template <size_t Bytes, typename T = Sum>
[[gnu::always_inline]] inline Sum scan_and_add_vectors(Span fresh, Span scanned, T offset) {
    if constexpr (sizeof(T) == 4 || sizeof(T) == 8) {
        constexpr size_t kLanes = Bytes / sizeof(T);
        using Vector = typename VectorOf<T, Bytes>::type;
        using Mask = decltype(Vector{} < Vector{});
        const Mask last_lane = Mask{} + (kLanes - 1);

        Vector total{};
        size_t i = 0;
        for (; i + kLanes <= fresh.size; i += kLanes) {
            __builtin_prefetch(fresh.data + i + kPrefetchDistance);
            Vector sums;
            std::memcpy(&sums, fresh.data + i, Bytes);
            scan_lanes<Mask>(sums, std::make_index_sequence<kLanes>{});
            const Vector result = sums + total;
            std::memcpy(fresh.data + i, &result, Bytes);
            // This one addition is all that the next turn has to wait for.
            total += __builtin_shuffle(sums, last_lane);

            if (i + kLanes <= scanned.size) {
                std::memcpy(&sums, scanned.data + i, Bytes);
                sums += offset;
                std::memcpy(scanned.data + i, &sums, Bytes);
            }
        }
        return scan_and_add_scalar(fresh, scanned, offset, i, total[0]);
    } else {
        return scan_and_add_scalar(fresh, scanned, offset, 0, 0);
    }
}

#ifdef __x86_64__  // AVX-512 was no faster: memory is the limit by then
[[gnu::target("avx2")]] Sum scan_and_add_avx2(Span fresh, Span scanned, Sum offset) {
    return scan_and_add_vectors<32>(fresh, scanned, offset);
}
#endif

// Scans `fresh` and returns its total. Meanwhile adds `offset` to `scanned`, which is either
// empty or at least as long.
Sum scan_and_add(Span fresh, Span scanned, Sum offset) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) return scan_and_add_avx2(fresh, scanned, offset);
#endif
    return scan_and_add_vectors<16>(fresh, scanned, offset);  // SSE2 and NEON are always there
}

}  // namespace flat_scan

void prefix_sum(std::vector<ELEMENT>& data) {
    using namespace flat_scan;
    Sum* const values = reinterpret_cast<Sum*>(data.data());
    const size_t size = data.size();
    // Scan the few elements before a cache line begins first, so that no vector lies across two.
    const size_t to_next_line = -reinterpret_cast<std::uintptr_t>(values) % kLineBytes;
    const size_t head = std::min(size, to_next_line / sizeof(Sum));
    const Sum head_total = scan_and_add({values, head}, {values, 0}, 0);

    const size_t most_threads = omp_get_max_threads(), block_size = most_threads * kPartitionSize;
    const size_t blocks = (size - head + block_size - 1) / block_size;
    std::vector<Sum> totals(blocks * most_threads);
    std::vector<std::atomic<size_t>> totals_written(blocks);

#pragma omp parallel
    {
        const size_t rank = omp_get_thread_num(), threads = omp_get_num_threads();
        const auto own_partition = [&](size_t block) {
            const size_t start = std::min(size, head + block * block_size);
            return partition_of({values + start, std::min(block_size, size - start)}, rank, threads);
        };
        Sum running_total = head_total;

        // The last turns have nothing left to scan, and only add.
        for (size_t block = 0; block < blocks + kLag; ++block) {
            Span scanned{values, 0};
            Sum offset = 0;
            if (block >= kLag) {
                const size_t earlier = block - kLag;
                // The thread that is awaited may need this very core.
                while (totals_written[earlier] < threads) std::this_thread::yield();
                // Every thread scans the few totals itself, which is quicker than waiting for one to.
                for (size_t other = 0; other < threads; ++other) {
                    if (other == rank) offset = running_total;
                    running_total += totals[earlier * threads + other];
                }
                scanned = own_partition(earlier);
            }
            const Sum total = scan_and_add(own_partition(block), scanned, offset);
            if (block < blocks) {
                totals[block * threads + rank] = total;
                ++totals_written[block];
            }
        }
    }
}

int main(int argc, char** argv) {
    long long size = 1 << 24;
    char* end = nullptr;
    if (argc > 1) size = std::strtoll(argv[1], &end, 10);
    if (argc > 2 || size < 0 || (argc > 1 && (end == argv[1] || *end != '\0'))) {
        std::fprintf(stderr, "%s: expected at most one argument, a size of 0 or more\n", argv[0]);
        return EXIT_FAILURE;
    }

    std::vector<ELEMENT> data;
    try {
        data.resize(size);
    } catch (const std::exception&) {
        std::fprintf(stderr, "%s: not enough memory for %s elements\n", argv[0], argv[1]);
        return EXIT_FAILURE;
    }
    // The steps of a sawtooth, whose sums every element type holds exactly.
    const auto sawtooth = [](long long i) { return static_cast<int>((i + 1) % 101); };
    for (long long i = 0; i < size; ++i) data[i] = sawtooth(i) - sawtooth(i - 1);

    const double start = omp_get_wtime();
    prefix_sum(data);
    const double elapsed = omp_get_wtime() - start;

    for (long long i = 0; i < size; ++i) {
        if (data[i] != static_cast<ELEMENT>(sawtooth(i))) {
            std::fprintf(stderr, "%s: wrong sum at index %lld\n", argv[0], i);
            return EXIT_FAILURE;
        }
    }
    std::printf("Time: %.6f s, size: %lld, threads: %d\n", elapsed, size, omp_get_max_threads());
    return EXIT_SUCCESS;
}
