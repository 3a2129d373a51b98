//! Imports across workspaces, aliases and build folders.
