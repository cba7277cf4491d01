cmake_minimum_required(VERSION 3.13)
project(consumer C)

find_package(cvmarkers 0.1 REQUIRED)

foreach(target cvmarkers static vs)
  add_executable(with-${target} consumer.c)
  target_link_libraries(with-${target} PRIVATE cvmarkers::${target})
endforeach()
