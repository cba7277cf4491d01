// filters [fixed]: a TBB pipeline whose costly filter is serial.
#include <tbb/parallel_pipeline.h>

#include "mix.h"

STEP(decode_frame)
STEP(denoise_frame)

int main(int argc, char **)
{
    using tbb::filter_mode;
    int frames = 0;
    auto decode = [&](tbb::flow_control &flow) {
        if (++frames > 700)
            flow.stop();
        return frames;
    };
    tbb::parallel_pipeline(
        8, tbb::make_filter<void, int>(filter_mode::serial_in_order, decode) &
               tbb::make_filter<int, int>(filter_mode::parallel,
                                          [](int frame) { return decode_frame(400), frame; }) &
               tbb::make_filter<int, void>(argc > 1 ? filter_mode::parallel
                                                    : filter_mode::serial_in_order,
                                           [](int) { denoise_frame(2000); }));
}
