//! A plugin that the loader's tests build. They link the same policy, to compare the two.

mod policy;

pool_plugin_sdk::export_policy!(name = "probe", create = policy::Probe::from_settings);
