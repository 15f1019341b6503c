# What `cmake --install` puts in place. It writes nothing to /etc.

install(TARGETS tracectl tracectld)
if(TRACECTL_GUI)
  install(TARGETS tracectl-gui)
endif()
install(PROGRAMS tracectl-certs TYPE BIN)
install(DIRECTORY systemd/system systemd/user DESTINATION lib/systemd)
install(FILES systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME tracectl.conf)
install(FILES tracectld.yaml DESTINATION share/tracectl)
install(DIRECTORY kubernetes prometheus slurm DESTINATION share/tracectl USE_SOURCE_PERMISSIONS)
install(DIRECTORY ../docs/ DESTINATION share/doc/tracectl/docs)
install(FILES ../README.md DESTINATION share/doc/tracectl OPTIONAL)
