cmake_minimum_required(VERSION 3.13)
project(orders C Fortran)
find_package(iqr 0.1 REQUIRED)

add_executable(send_orders ../send_orders.c)
target_link_libraries(send_orders iqr::static)

add_executable(take_orders ../take_orders.f)
target_link_libraries(take_orders iqr::iqr)
target_compile_options(take_orders PRIVATE ${IQR_Fortran_FLAGS})
