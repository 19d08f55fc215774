# Tells CMake that what it builds cannot run here.
set(CMAKE_SYSTEM_NAME Linux)
string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR "$ENV{CROSS_TRIPLE}")
