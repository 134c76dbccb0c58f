// Finds the element type of the student's prefix_sum. All that can comes before their file, out of
// reach of their macros.
#include <sys/mman.h>

#include <type_traits>
#include <vector>

#include "adapter.h"

namespace pargrade {

// The marker holds NumPy's name for the type and C++'s. The grader reads it from the executable, so
// no other type's may be there. No compiler keeps a discarded branch, but some keep unused variables.
#define PARGRADE_ELEMENT(type, numpy_name) \
    if constexpr (std::is_same_v<T, type>) return "pargrade-element:" numpy_name ":" #type;
template <class T> constexpr const char* marker() {
    PARGRADE_ELEMENT(int, "intc")
    PARGRADE_ELEMENT(long, "int64")
    PARGRADE_ELEMENT(long long, "int64")
    PARGRADE_ELEMENT(unsigned, "uintc")
    PARGRADE_ELEMENT(unsigned long, "uint64")
    PARGRADE_ELEMENT(unsigned long long, "uint64")
    PARGRADE_ELEMENT(double, "float64")
    PARGRADE_ELEMENT(float, "float32")
    PARGRADE_ELEMENT(long double, "longdouble")
    PARGRADE_ELEMENT(short, "int16")
    PARGRADE_ELEMENT(unsigned short, "uint16")
    PARGRADE_ELEMENT(signed char, "int8")
    PARGRADE_ELEMENT(unsigned char, "uint8")
    PARGRADE_ELEMENT(char, "int8")
    return "";
}

template <class Call, class Vector, class = void> constexpr bool accepts = false;
template <class Call, class Vector>
constexpr bool accepts<Call, Vector, decltype(Call::pargrade_call(std::declval<Vector>()))> = true;

// A function that also accepts a temporary takes a copy, and cannot work in place.
template <class Call, class T, class... Others> constexpr auto first_accepted() {
    if constexpr (accepts<Call, std::vector<T>&> && !accepts<Call, std::vector<T>>) return T();
    else if constexpr (sizeof...(Others) > 0) return first_accepted<Call, Others...>();
    else return nullptr;
}

constexpr int POPULATE_WRITE = 23;

template <class Call> struct PargradeScan {
    using T = decltype(first_accepted<Call, int, long, long long, unsigned, unsigned long,
                                      unsigned long long, double, float, long double, short,
                                      unsigned short, signed char, unsigned char, char>());
    static constexpr const char* pargrade_marker = marker<T>();
    static inline std::vector<T> values;

    static void pargrade_call() {
        if constexpr (!std::is_null_pointer_v<T>) Call::pargrade_call(values);
    }
    static char* pargrade_array(unsigned long* bytes) {
        *bytes = values.size() * sizeof(T);
        return reinterpret_cast<char*>(values.data());
    }
    static char* pargrade_resize(unsigned long bytes) {
        if (bytes > values.capacity() * sizeof(T) && bytes > 1 << 20) {
            // Taking all pages in one call is quicker than a fault for each. Linux before 5.14 declines.
            values.reserve(bytes / sizeof(T));
            const auto page = reinterpret_cast<unsigned long>(values.data()) / 4096 * 4096;
            madvise(reinterpret_cast<void*>(page), bytes, POPULATE_WRITE);
        }
        values.resize(bytes / sizeof(T));
        return pargrade_array(&bytes);
    }
};

}  // namespace pargrade

using pargrade_size = unsigned long;

#include PARGRADE_SOURCE

struct PargradeCall {
    template <class PargradeT>
    static auto pargrade_call(PargradeT&& pargrade_data)
        -> decltype(void(prefix_sum(static_cast<PargradeT&&>(pargrade_data)))) {
        prefix_sum(pargrade_data);
    }
};

using PargradeScan = pargrade::PargradeScan<PargradeCall>;

const char* pargrade_marker = PargradeScan::pargrade_marker;

void pargrade_call(void**) { PargradeScan::pargrade_call(); }

char* pargrade_resize(pargrade_size, pargrade_size pargrade_bytes) {
    return PargradeScan::pargrade_resize(pargrade_bytes);
}

char* pargrade_array(pargrade_size, pargrade_size* pargrade_bytes) {
    return PargradeScan::pargrade_array(pargrade_bytes);
}
