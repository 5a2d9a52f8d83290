//! The attributes that `wasmill-sdk` re-exports and documents.

mod function;

use proc_macro::TokenStream;
use quote::quote;
use syn::{parse::Nothing, parse_macro_input};

/// Exports a function of one record as a transform.
#[proc_macro_attribute]
pub fn transform(arguments: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(arguments as Nothing);
    function::export(quote!(transform), &parse_macro_input!(item)).into()
}

/// Exports a function of one record as a deserializer.
#[proc_macro_attribute]
pub fn deserializer(arguments: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(arguments as Nothing);
    function::export(quote!(deserializer), &parse_macro_input!(item)).into()
}

/// Derives serde's `Serialize` and `Deserialize`, with no dependency on serde of your own.
#[proc_macro_attribute]
pub fn data(arguments: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(arguments as Nothing);
    derive(quote!(::wasmill_sdk::serde::Serialize, ::wasmill_sdk::serde::Deserialize), item)
}

/// Derives serde's `Deserialize`, with no dependency on serde of your own.
#[proc_macro_attribute]
pub fn settings(arguments: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(arguments as Nothing);
    derive(quote!(::wasmill_sdk::serde::Deserialize), item)
}

fn derive(traits: proc_macro2::TokenStream, item: TokenStream) -> TokenStream {
    let item = proc_macro2::TokenStream::from(item);
    quote!(#[derive(#traits)] #[serde(crate = "::wasmill_sdk::serde")] #item).into()
}
