// Boost.JSON, compiled in so that the program needs no Boost library at run time.
#include <boost/json/src.hpp>
