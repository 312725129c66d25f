cmake_minimum_required(VERSION 3.20)
project(reflect C)

find_package(shoal 0.1 REQUIRED)

add_executable(reflect reflect.c)
target_link_libraries(reflect PRIVATE shoal::shoal)

add_executable(reflect_static reflect.c)
target_link_libraries(reflect_static PRIVATE shoal::static)
