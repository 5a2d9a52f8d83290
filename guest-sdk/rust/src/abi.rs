//! The bindings to `wit/`, and the two calls that a module exports.

use std::cell::RefCell;

pub use imports::wasmill::module::{
    host, log, schemas,
    types::{self, Batch, Outcome},
};
use serde::de::DeserializeOwned;

use crate::{Output, Record, Result, batch, json::Parser, logger, settings};

#[allow(missing_docs)]
mod imports {
    wit_bindgen::generate!({
        world: "imports",
        generate_unused_types: true,
        additional_derives: [PartialEq, Eq],
    });
}

macro_rules! bind_world {
    ($kind:ident, $world:literal, $export:literal, $export_macro:ident) => {
        #[allow(missing_docs)]
        pub mod $kind {
            wit_bindgen::generate!({
                world: $world,
                pub_export_macro: true,
                export_macro_name: $export,
                with: {
                    "wasmill:module/types@0.1.0": crate::abi::types,
                    "wasmill:module/host@0.1.0": crate::abi::host,
                    "wasmill:module/log@0.1.0": crate::abi::log,
                    "wasmill:module/schemas@0.1.0": crate::abi::schemas,
                },
            });
            pub use exports::wasmill::module::$kind::Guest;
            pub use $export_macro as export;
        }
    };
}

bind_world!(transform, "transform-module", "export_transform", export_transform);
bind_world!(deserializer, "deserializer-module", "export_deserializer", export_deserializer);

/// Exports `init` and `apply` around a function of one record.
#[doc(hidden)]
#[macro_export]
macro_rules! __export {
    ($kind:ident, $settings:ty, $function:expr) => {
        #[allow(dead_code)]
        const _: () = {
            use ::std::{cell::RefCell, option::Option, result::Result, string::String, vec::Vec};
            use $crate::__private as __sdk;

            ::std::thread_local! {
                static __SETTINGS: __sdk::Slot<$settings> = const { RefCell::new(Option::None) };
            }

            struct __Module;

            impl __sdk::$kind::Guest for __Module {
                fn init(pairs: Vec<(String, String)>) -> Result<(), String> {
                    __SETTINGS.with(|slot| __sdk::init(slot, &pairs))
                }

                fn apply(input: __sdk::Batch) -> Result<__sdk::Outcome, String> {
                    __SETTINGS.with(|slot| __sdk::apply(slot, &input, $function))
                }
            }

            #[cfg(target_arch = "wasm32")]
    __sdk::$kind::export!(__Module with_types_in $crate::__private::$kind);
        };
    };
}

/// What a module keeps from `init` on.
pub type Slot<S> = RefCell<Option<(S, Parser)>>;

/// Sets up logging and panic reports, and parses the settings into `slot`.
pub fn init<S: DeserializeOwned>(slot: &Slot<S>, pairs: &[(String, String)]) -> Result<(), String> {
    std::panic::set_hook(Box::new(|panic| host::panicking(&panic.to_string())));
    logger::install();
    let settings = settings::parse(pairs).map_err(|error| error.to_string())?;
    slot.replace(Some((settings, Parser::default())));
    Ok(())
}

/// Runs `function` over as much of the batch as the host and the output size allow.
pub fn apply<S>(
    slot: &Slot<S>,
    input: &Batch,
    mut function: impl FnMut(&mut S, &mut Parser, &Record, &mut Output) -> Result,
) -> Result<Outcome, String> {
    let mut slot = slot.borrow_mut();
    let (settings, parser) = slot.as_mut().ok_or("apply was called before init")?;
    Ok(batch::run(input, host::routes, host::checkpoint, |record, out| {
        function(settings, parser, record, out)
    }))
}
