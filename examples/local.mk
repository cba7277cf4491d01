# -no-install makes real executables, so that a recording holds no libtool wrapper script.
noinst_PROGRAMS += examples/weather
examples_weather_SOURCES = examples/weather.c
examples_weather_LDFLAGS = -no-install -pthread
examples_weather_LDADD = libcvmarkers/libcvmarkers.la -lm

EXTRA_DIST += examples/weather.providers
