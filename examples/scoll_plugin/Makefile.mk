# The plug-in is built as its authors would, with its own Makefile: see test/install/plugin.test.
pluginexampledir = $(docdir)/examples/scoll_plugin
dist_pluginexample_DATA = examples/scoll_plugin/Makefile examples/scoll_plugin/CMakeLists.txt \
    examples/scoll_plugin/example.c
