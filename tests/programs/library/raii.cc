// Moves the objects of <cvmarkers.hpp> about. Flags mark the instants that the test compares with.
#include <cerrno>
#include <cstdio>
#include <string>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

#include <cvmarkers.hpp>

using namespace cvmarkers;

template <typename Type> constexpr bool only_moves()
{
    return std::is_nothrow_move_constructible<Type>::value &&
           std::is_nothrow_move_assignable<Type>::value &&
           !std::is_copy_constructible<Type>::value && !std::is_copy_assignable<Type>::value;
}

static_assert(only_moves<writer>() && only_moves<series>() && only_moves<span>() &&
                  only_moves<scenario>(),
              "an owner moves");
static_assert(!std::is_convertible<series, cv_series *>::value, "a temporary would dangle");

int main()
{
    if (writer("no GUID", "Bad") || errno != EINVAL)
        return 1;
    series first(writer("Moves"), "Series"), group;
    group = std::move(first);
    first.flag("moved from");

    span held(group, "replaced");
    held = span(group, "early");
    span &same = held;
    held = std::move(same);
    group.flag("after replaced");
    held.leave();
    group.flag("after early");

    std::vector<span> spans;
    for (int i = 0; i < 3; i++)
        spans.emplace_back(group, text("kept " + std::to_string(i)));
    group.flag("after growing");
    spans.clear();

    int evaluated = 0;
    span lazy = CV_LAZY(span(group, "lazy %d", ++evaluated));
    lazy.leave();
    CV_LAZY(group.flag("lazy flag %d", ++evaluated));
    std::printf("%d\n", evaluated);

    flow job = group.begin_flow("job");
    auto work = [&group, job](span) {
        job.end();
        group.flag("on the worker");
    };
    std::thread(work, span(group, "handed over")).join();
}
