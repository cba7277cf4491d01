packagedir = $(pythondir)/cvmarkers
dist_package_DATA = bindings/python/cvmarkers/__init__.py bindings/python/cvmarkers/_library.py \
	bindings/python/cvmarkers/_markers.py bindings/python/cvmarkers/py.typed

EXTRA_DIST += bindings/python/pyproject.toml \
	bindings/rust/Cargo.toml bindings/rust/build.rs bindings/rust/src/lib.rs \
	bindings/rust/src/library.rs bindings/rust/src/macros.rs
