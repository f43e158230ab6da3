// What the C++ from cupyx.jit refers to, and how an agent's threads share its loops.
// CuPy's own arrays and tuples take seconds to compile, for each kernel.
#include <cupy/math_constants.h>
#define INLINE __device__ __forceinline__
typedef long long Whole;

namespace STD {
template <class... T> struct tuple {};
template <class Head, class... Tail> struct tuple<Head, Tail...> {
  Head head;
  tuple<Tail...> tail;
  template <class H, class... T> INLINE operator tuple<H, T...>() const { return {H(head), tail}; }
};
template <class A, class B> using pair = tuple<A, B>;
INLINE tuple<> make_tuple() { return {}; }
template <class H, class... T> INLINE tuple<H, T...> make_tuple(H head, T... tail) {
  return {head, make_tuple(tail...)};
}
template <class A, class B> INLINE pair<A, B> make_pair(A a, B b) { return make_tuple(a, b); }
template <int i, class T> INLINE auto get(T all) {
  if constexpr (i == 0) return all.head; else return get<i - 1>(all.tail);
}
}

template <int> struct Dim {};
template <class T, int rank, bool = true, bool = false> struct CArray {
  T* data;
  Whole lengths[rank];
  CArray() = default;
  INLINE CArray(T* start, const Whole* shape) : data(start) {
    for (int axis = 0; axis < rank; axis++) lengths[axis] = shape[axis];
  }
  INLINE const Whole* shape() const { return lengths; }
  template <class... L> INLINE auto get_shape(L... known) const {
    if constexpr (sizeof...(L) == rank) return STD::make_tuple(known...);
    else return get_shape(known..., lengths[sizeof...(L)]);
  }
  INLINE T& operator[](Whole i) const { return data[i]; }
  INLINE auto _slicing(Whole row) const {
    for (int axis = 1; axis < rank; axis++) row *= lengths[axis];
    return CArray<T, rank - 1>(data + row, lengths + 1);
  }
  template <int n, class Index> INLINE auto _slicing(Index at, Dim<n>) const {
    if constexpr (n == 0) return *this;
    else return _slicing(at.head)._slicing(at.tail, Dim<n - 1>());
  }
  template <class... I> INLINE T& _indexing(STD::tuple<I...> at) const {
    if constexpr (rank == 1) return data[at.head]; else return _slicing(at.head)._indexing(at.tail);
  }
};

template <class A, class B> INLINE auto _floor_divide(A x, B y) {
  if constexpr (A(0.5) != 0 || B(0.5) != 0) return floor(x / y);
  else return y == 0 ? 0 : x / y - ((x < 0) != (y < 0) && x % y != 0);
}

// One block leads an agent through a kernel. `width` threads run any line of it together: the
// whole block, or one warp in a turn of a teams loop.
constexpr int WARP = 32;

INLINE int lane(int width) { return threadIdx.x & (width - 1); }
INLINE void sf_sync(int width) { width == WARP ? __syncwarp() : __syncthreads(); }

template <class T, class Combine> INLINE T across(int width, T mine, Combine combine) {
  for (int gap = WARP / 2; gap > 0; gap /= 2) mine = combine(mine, T(__shfl_xor_sync(~0u, mine, gap)));
  if (width == WARP) return mine;
  __shared__ T parts[WARP];
  parts[threadIdx.x / WARP] = mine;
  __syncthreads();
  mine = parts[0];
  for (int warp = 1; warp < width / WARP; warp++) mine = combine(mine, parts[warp]);
  __syncthreads();
  return mine;
}
#define ACROSS(name, both) \
  template <class T> INLINE T name(int width, T mine) { return across(width, mine, [](T a, T b) -> T { return both; }); }
ACROSS(sf_total, a + b)
ACROSS(sf_smallest, b < a ? b : a)
ACROSS(sf_largest, b > a ? b : a)

// Where the card has room, further blocks wait on the agent's board for loops with many turns.
struct alignas(128) Board {
  alignas(128) unsigned posted;
  void (*job)(const void*);
  alignas(128) unsigned done;
  alignas(128) Whole closure[BOARD_BYTES / 8 - 32];
};
__shared__ Board* board;

INLINE void wait_for(const volatile unsigned& counter, unsigned count) {
  while (threadIdx.x == 0 && counter < count) {}
  if (threadIdx.x == 0) __threadfence();
  __syncthreads();
}

INLINE unsigned count_up(unsigned& counter) {
  __threadfence();
  return atomicAdd(&counter, 1) + 1;
}

template <class Job> __device__ __noinline__ void run(const void* job) { Job(*(const Job*)job)(); }

template <class Job> INLINE void fork(Job job) {
  static_assert(sizeof(Job) <= sizeof(Board::closure), "a parallel loop uses too many arrays");
  unsigned posted = 0;
  if (threadIdx.x == 0) {
    memcpy(board->closure, &job, sizeof(Job));
    board->job = run<Job>;
    posted = count_up(board->posted);
  }
  wait_for(board->done, posted * (gridDim.y - 1));
}

template <class Kernel> INLINE void lead_or_help(Board* boards, Kernel kernel) {
  if (threadIdx.x == 0) board = boards + blockIdx.x;
  __syncthreads();
  if (blockIdx.y == 0) {
    kernel(blockDim.x);
    if (HELPED && threadIdx.x == 0) board->job = nullptr, count_up(board->posted);
    return;
  }
  for (unsigned jobs = 1; HELPED; jobs++) {
    wait_for(board->posted, jobs);
    auto job = board->job;
    if (job) job(board->closure);
    __syncthreads();
    // The last helper to leave clears the board for the next launch.
    if (threadIdx.x == 0 && count_up(board->done) == jobs * (gridDim.y - 1) && !job)
      board->posted = board->done = 0;
    if (!job) return;
  }
}

// A loop takes the width of those who run a turn together, their first turn, and their stride.
template <class Loop> INLINE void sf_share_lanes(int width, Whole turns, Loop loop) {
  if (HELPED && width > WARP && turns > 8 * width)
    fork([=]() mutable {
      loop(WARP, (blockIdx.y - 1) * blockDim.x + threadIdx.x, (gridDim.y - 1) * blockDim.x);
    });
  else
    loop(width, lane(width), width);
}

template <class Loop> INLINE void sf_share_teams(int width, Whole turns, Loop loop) {
  if (width == WARP || turns == 1)
    loop(width, 0, 1);
  else if (HELPED && turns > width / WARP)
    fork([=]() mutable {
      Whole helpers = gridDim.y - 1;
      loop(WARP, threadIdx.x / WARP * helpers + blockIdx.y - 1, blockDim.x / WARP * helpers);
    });
  else
    loop(WARP, threadIdx.x / WARP, width / WARP);
}
