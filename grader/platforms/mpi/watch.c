/* Preloaded into each rank. Through MPI's profiling interface it counts what the rank sends, and
 * keeps the time spent in MPI, where a waiting rank spins, apart from the rank's own work.
 *
 * watch.RANK gets "SECONDS PEAK_BYTES", and then "CALL ADDRESS MESSAGES BYTES" for each call site.
 *
 * Every argument of these calls is an int or a pointer, so one signature of words forwards them
 * all. Without mpi.h, this also works with whichever MPI library mpi4py loads. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define PARAMETERS long a0, long a1, long a2, long a3, long a4, long a5, long a6, long a7, \
                   long a8, long a9, long a10, long a11
#define ARGUMENTS a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11
#define MOST_SITES 64

#ifdef MPICH
#define IN_PLACE -1
/* MPI 4 adds a twin for large counts to most calls, and mpi4py prefers it. */
#define WITH_TWIN(name, afterwards) WRAP(name, afterwards) WRAP(name##_c, afterwards)
#else
#define IN_PLACE 1
#define WITH_TWIN WRAP
#endif

typedef int Call(PARAMETERS);
typedef struct {
    const char* name;
    void* caller;
    long messages, bytes;
} Site;

static Site sites[MOST_SITES];
static double work_before;
static __thread double waited;
static __thread int depth;
static int in_use;

static double cpu_seconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

static double work(void) { return cpu_seconds(CLOCK_PROCESS_CPUTIME_ID) - waited; }

static void* from_mpi(const char* name, void* caller) {
    Dl_info library;
    void* found = dlsym(RTLD_DEFAULT, name);
    if (found || !dladdr(caller, &library)) return found;
    return dlsym(dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
}

static void count(const char* name, void* caller, long buffer, int items, long type) {
    static int (*size_of)(long, int*);
    int size = 0;
    if (!size_of) size_of = from_mpi("PMPI_Type_size", caller);
    if (items > 0 && buffer != IN_PLACE) size_of(type, &size);
    Site* site = sites;
    while (site->name && site->caller != caller && site < sites + MOST_SITES - 1) site++;
    *site = (Site){name, caller, site->messages + 1, site->bytes + (long)items * size};
}

/* The Python driver calls these two around a call. */
void pargrade_start(void) {
    memset(sites, 0, sizeof sites);
    malloc_trim(0);
    FILE* peak = fopen("/proc/self/clear_refs", "w");
    if (peak) fputs("5", peak), fclose(peak);
    work_before = work();
}

__attribute__((destructor)) void pargrade_report(void) {
    const double seconds = work() - work_before;
    const char* rank = getenv("OMPI_COMM_WORLD_RANK") ?: getenv("PMI_RANK");
    char text[256];
    long peak_kilobytes = 0;
    if (!in_use || !rank) return; /* a command that the program started */
    FILE* file = fopen("/proc/self/status", "r");
    while (fgets(text, sizeof text, file)) sscanf(text, "VmHWM: %ld", &peak_kilobytes);
    fclose(file);
    snprintf(text, sizeof text, "watch.%s", rank);
    if (!(file = fopen(text, "w"))) return;
    fprintf(file, "%.6f %ld\n", seconds, peak_kilobytes * 1024);
    for (Site* site = sites; site < sites + MOST_SITES && site->name; site++) {
        Dl_info unused;
        struct link_map* loaded = NULL;
        dladdr1(site->caller, &unused, (void**)&loaded, RTLD_DL_LINKMAP);
        long address = loaded && !loaded->l_prev ? (long)site->caller - loaded->l_addr : 0;
        fprintf(file, "%s %ld %ld %ld\n", site->name, address, site->messages, site->bytes);
    }
    fclose(file);
}

__attribute__((constructor)) static void start(void) { work_before = work(); }

#define WRAP(name, afterwards) WRAP_BY(CLOCK_THREAD_CPUTIME_ID, name, afterwards)
#define WRAP_BY(clock, name, afterwards)                                 \
    int MPI_##name(PARAMETERS) {                                         \
        static Call* real;                                               \
        void* caller = __builtin_return_address(0);                      \
        if (!real) real = from_mpi("PMPI_" #name, caller);               \
        const double entered = cpu_seconds(clock);                       \
        depth++;                                                         \
        const int status = real(ARGUMENTS);                              \
        if (--depth) return status;                                      \
        waited += cpu_seconds(clock) - entered;                          \
        if (!status) afterwards;                                         \
        return status;                                                   \
    }
/* By the positions of the buffer, the count and the type. */
#define SENDS(name, buffer, items, type) \
    WITH_TWIN(name, count("MPI_" #name, caller, a##buffer, a##items, a##type))
#define SIGNALS(name) WITH_TWIN(name, count("MPI_" #name, caller, 0, 0, 0))
#define WAITS(name) WITH_TWIN(name, (void)0)

/* In these calls MPI's own threads work too, which would make an idle rank look busy. */
WRAP_BY(CLOCK_PROCESS_CPUTIME_ID, Init, in_use = 1)
WRAP_BY(CLOCK_PROCESS_CPUTIME_ID, Init_thread, in_use = 1)
WRAP_BY(CLOCK_PROCESS_CPUTIME_ID, Finalize, pargrade_report())

SENDS(Send, 0, 1, 2) SENDS(Ssend, 0, 1, 2) SENDS(Rsend, 0, 1, 2) SENDS(Bsend, 0, 1, 2)
SENDS(Isend, 0, 1, 2) SENDS(Issend, 0, 1, 2) SENDS(Irsend, 0, 1, 2) SENDS(Ibsend, 0, 1, 2)
SENDS(Sendrecv, 0, 1, 2) SENDS(Sendrecv_replace, 0, 1, 2)
SENDS(Bcast, 0, 1, 2) SENDS(Ibcast, 0, 1, 2)
SENDS(Reduce, 1, 2, 3) SENDS(Ireduce, 1, 2, 3) SENDS(Allreduce, 1, 2, 3) SENDS(Iallreduce, 1, 2, 3)
SENDS(Scan, 1, 2, 3) SENDS(Exscan, 1, 2, 3) SENDS(Reduce_scatter_block, 1, 2, 3)
SENDS(Gather, 0, 1, 2) SENDS(Igather, 0, 1, 2) SENDS(Gatherv, 0, 1, 2) SENDS(Igatherv, 0, 1, 2)
/* With MPI_IN_PLACE, what is received from the first rank stands for what is sent. */
SENDS(Allgather, 3, 4, 5) SENDS(Iallgather, 3, 4, 5)
WITH_TWIN(Allgatherv, a0 == IN_PLACE ? count("MPI_Allgatherv", caller, a3, *(int*)a4, a6)
                                     : count("MPI_Allgatherv", caller, a0, a1, a2))
SENDS(Scatter, 3, 4, 5) SENDS(Scatterv, 4, 5, 6) SENDS(Alltoall, 0, 1, 2)
SENDS(Put, 0, 1, 2) SENDS(Get, 0, 1, 2) SENDS(Accumulate, 0, 1, 2)
SIGNALS(Barrier) SIGNALS(Ibarrier) SIGNALS(Alltoallv) SIGNALS(Reduce_scatter) SIGNALS(Start)
SIGNALS(Startall) SIGNALS(Win_fence) SIGNALS(Fetch_and_op) SIGNALS(Get_accumulate)
SIGNALS(Compare_and_swap)

WAITS(Recv) WAITS(Mrecv) WAITS(Probe) WAITS(Mprobe) WAITS(Iprobe) WAITS(Improbe)
WAITS(Wait) WAITS(Waitall) WAITS(Waitany) WAITS(Waitsome)
WAITS(Test) WAITS(Testall) WAITS(Testany) WAITS(Testsome)
WAITS(Comm_dup) WAITS(Comm_split) WAITS(Comm_split_type) WAITS(Comm_create) WAITS(Comm_free)
WAITS(Win_create) WAITS(Win_allocate) WAITS(Win_allocate_shared) WAITS(Win_free)
WAITS(Win_lock) WAITS(Win_unlock) WAITS(Win_flush)
