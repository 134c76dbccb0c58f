// An inclusive prefix sum by the flat algorithm: total each thread's partition, scan the totals,
// then scan each partition, starting from the total on its left.
//
// On a whole array that is two trips through main memory, which is the bottleneck. So:
//   - The algorithm runs on one cache-sized block after another, and the scan finds its partition
//     still in the cache. Taking the total first, and not the scan, writes each element only once.
//   - A thread scans an earlier partition while it totals the next, so memory is never idle.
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
// often, and larger ones leave the cache before they are scanned.
#ifndef PARTITION_BYTES
#define PARTITION_BYTES (256 * 1024)
#endif

namespace flat_scan {

using std::size_t;

// Integers are added as unsigned. A partition's total may overflow even though every prefix sum
// fits, and only unsigned overflow is sure to wrap around and cancel out.
using Sum = std::conditional_t<std::is_integral<ELEMENT>::value, std::make_unsigned<ELEMENT>,
                               std::common_type<ELEMENT>>::type;

constexpr size_t kPartitionSize = PARTITION_BYTES / sizeof(Sum);
constexpr size_t kLag = 2;  // in blocks, from totalling a partition to scanning it
constexpr int kIntoLevel2 = 2;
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

// Both jobs of sum_and_scan, one element at a time.
inline Sum sum_and_scan_scalar(Span fresh, Span summed, Sum offset, Sum total = 0) {
    for (size_t i = 0; i < fresh.size; ++i) total += fresh.data[i];
    for (size_t i = 0; i < summed.size; ++i) summed.data[i] = offset += summed.data[i];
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
[[gnu::always_inline]] inline Sum sum_and_scan_vectors(Span fresh, Span summed, T offset) {
    if constexpr (sizeof(T) == 4 || sizeof(T) == 8) {
        constexpr size_t kLanes = Bytes / sizeof(T);
        using Vector = typename VectorOf<T, Bytes>::type;
        using Mask = decltype(Vector{} < Vector{});
        constexpr auto lanes = std::make_index_sequence<kLanes>{};
        const Mask last_lane = Mask{} + (kLanes - 1);

        const size_t fresh_end = fresh.size / kLanes * kLanes;
        const size_t summed_end = summed.size / kLanes * kLanes;
        Vector totals{}, offsets = Vector{} + offset, values;
        for (size_t i = 0; i < std::max(fresh_end, summed_end); i += kLanes) {
            if (i < fresh_end) {
                __builtin_prefetch(fresh.data + i + kPrefetchDistance, 0, kIntoLevel2);
                std::memcpy(&values, fresh.data + i, Bytes);
                totals += values;
            }
            if (i < summed_end) {
                std::memcpy(&values, summed.data + i, Bytes);
                scan_lanes<Mask>(values, lanes);
                const Vector result = values + offsets;
                std::memcpy(summed.data + i, &result, Bytes);
                // This one addition is all that the next turn has to wait for.
                offsets += __builtin_shuffle(values, last_lane);
            }
        }
        scan_lanes<Mask>(totals, lanes);
        return sum_and_scan_scalar({fresh.data + fresh_end, fresh.size - fresh_end},
                                   {summed.data + summed_end, summed.size - summed_end}, offsets[0],
                                   totals[kLanes - 1]);
    } else {
        return sum_and_scan_scalar(fresh, summed, offset);
    }
}

#ifdef __x86_64__  // AVX-512 was no faster: memory is the limit by then
[[gnu::target("avx2")]] Sum sum_and_scan_avx2(Span fresh, Span summed, Sum offset) {
    return sum_and_scan_vectors<32>(fresh, summed, offset);
}
#endif

// Returns the total of `fresh`. Meanwhile scans `summed`, starting from `offset`.
Sum sum_and_scan(Span fresh, Span summed, Sum offset) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) return sum_and_scan_avx2(fresh, summed, offset);
#endif
    return sum_and_scan_vectors<16>(fresh, summed, offset);  // SSE2 and NEON are always there
}

}  // namespace flat_scan

void prefix_sum(std::vector<ELEMENT>& data) {
    using namespace flat_scan;
    Sum* const values = reinterpret_cast<Sum*>(data.data());
    const size_t size = data.size();
    // Scan the few elements before a cache line begins first, so that no vector lies across two.
    const size_t to_next_line = -reinterpret_cast<std::uintptr_t>(values) % kLineBytes;
    const size_t head = std::min(size, to_next_line / sizeof(Sum));
    const Sum head_total = sum_and_scan_scalar({values, head}, {values, head}, 0);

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

        // The last turns have nothing left to total, and only scan.
        for (size_t block = 0; block < blocks + kLag; ++block) {
            Span summed{values, 0};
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
                summed = own_partition(earlier);
            }
            const Sum total = sum_and_scan(own_partition(block), summed, offset);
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
