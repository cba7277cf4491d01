/* Built once for each of the CMake targets. */
#include <cvmarkers.h>

int main(void)
{
    CV_SPAN_SCOPE(NULL, "frame %d", 1);
#ifdef CVMARKERS_VS_COMPAT
    cv_flag(NULL, "Visual Studio's names");
#else
    cv_flag(NULL, "our names");
#endif
    return 0;
}
