/* Built once for each of the CMake targets. */
#include <cvmarkers.h>

int main(void)
{
    CV_SPAN_SCOPE(NULL, "frame %d", 1);
#ifdef CVMARKERS_VS_COMPAT
    PCV_PROVIDER provider;
    PCV_MARKERSERIES series;
    if (CvCreateDefaultMarkerSeriesOfDefaultProvider(&provider, &series) != S_OK)
        return 1;
    CvWriteFlag(series, "Visual Studio's names");
    CvReleaseMarkerSeries(series);
    CvReleaseProvider(provider);
#else
    cv_flag(NULL, "our names");
#endif
    return 0;
}
