# Test shaders are small, so optimizing the translator would cost more time than it saves.
set(CMAKE_CXX_FLAGS_RELEASE "-DNDEBUG" CACHE STRING "")
