# Sets spla_version from the header that defines it.
set(header "${CMAKE_CURRENT_LIST_DIR}/../include/spla/version.h")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${header}")
file(STRINGS "${header}" spla_version REGEX "^#define SPLA_(MAJOR|MINOR|SUBMINOR)_VERSION ")
list(TRANSFORM spla_version REPLACE "^.* " "")
list(JOIN spla_version "." spla_version)
