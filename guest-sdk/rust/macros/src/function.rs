//! Turns a function of one record into a module's exports.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Error, FnArg, ItemFn, ReturnType, Signature, Type, spanned::Spanned};

/// What a parameter receives, which its type decides.
enum Role<'a> {
    Record,
    Output,
    Bytes,
    Text,
    View,
    Peek,
    Parsed,
    Settings(&'a Type),
}

impl<'a> Role<'a> {
    fn of(parameter: &'a Type) -> syn::Result<Self> {
        let Type::Reference(reference) = parameter else {
            return match last_word(parameter).as_deref() {
                Some("Record") => Err(Error::new_spanned(parameter, "write `&Record`")),
                Some("Output") => Err(Error::new_spanned(parameter, "write `&mut Output`")),
                Some("Json") => Ok(Self::View),
                Some("Peek") => Ok(Self::Peek),
                _ => Ok(Self::Parsed),
            };
        };
        Ok(match (&*reference.elem, last_word(&reference.elem).as_deref()) {
            (Type::Slice(_), _) => Self::Bytes,
            (_, Some("str")) => Self::Text,
            (_, Some("Record")) => Self::Record,
            (_, Some("Output")) => Self::Output,
            (_, Some(view @ ("Json" | "Peek"))) => {
                return Err(Error::new_spanned(parameter, format!("write `{view}`")));
            }
            (settings, _) => Self::Settings(settings),
        })
    }
}

fn last_word(name: &Type) -> Option<String> {
    let Type::Path(name) = name else { return None };
    Some(name.path.segments.last()?.ident.to_string())
}

pub fn export(kind: TokenStream, function: &ItemFn) -> TokenStream {
    let exports = exports(kind, &function.sig).unwrap_or_else(Error::into_compile_error);
    quote! {
        #[cfg_attr(not(target_arch = "wasm32"), allow(dead_code))]
        #function
        #exports
    }
}

fn exports(kind: TokenStream, signature: &Signature) -> syn::Result<TokenStream> {
    if let Some(word) = signature.asyncness {
        return Err(Error::new_spanned(word, "a module has nothing to wait for: remove `async`"));
    }
    let private = quote!(::wasmill_sdk::__private);
    let mut settings = None;
    let mut takes_value = false;
    let mut arguments = Vec::new();
    for parameter in &signature.inputs {
        let FnArg::Typed(parameter) = parameter else {
            return Err(Error::new_spanned(parameter, "a module is a free function"));
        };
        let role = Role::of(&parameter.ty)?;
        takes_value |= !matches!(role, Role::Record | Role::Output | Role::Settings(_));
        arguments.push(match role {
            Role::Record => quote!(__record),
            Role::Output => quote!(__out),
            Role::Bytes => quote!(__value),
            Role::Text => quote!(#private::text(__value)?),
            Role::View => quote!(__parser.parse(__value)?),
            Role::Peek => quote!(__parser.peek(__value)),
            Role::Parsed => quote_spanned! {parameter.ty.span()=>
                ::wasmill_sdk::__private::Parse::parse(__value)?
            },
            Role::Settings(name) if settings.replace(name).is_none() => quote!(__settings),
            Role::Settings(_) => {
                let message = "only one reference can be the settings; \
                               take the record's value as `T`, not `&T`";
                return Err(Error::new_spanned(parameter, message));
            }
        });
    }

    let settings = settings.map_or_else(|| quote!(#private::NoSettings), |name| quote!(#name));
    let pass_tombstones = takes_value.then(|| {
        quote! {
            let ::core::option::Option::Some(__value) = __record.value() else {
                return #private::Verdict::settle(true, __out);
            };
        }
    });
    let name = &signature.ident;
    let returned = match &signature.output {
        ReturnType::Default => name.span(),
        ReturnType::Type(_, returned) => returned.span(),
    };
    let settle = quote_spanned!(returned=> ::wasmill_sdk::__private::Verdict::settle);
    Ok(quote! {
        #private::export!(#kind, #settings, |__settings, __parser, __record, __out| {
            #pass_tombstones
            let __verdict = #name(#(#arguments),*);
            #settle(__verdict, __out)
        });
    })
}

#[cfg(test)]
mod tests {
    use syn::parse_quote;

    use super::*;

    #[test]
    fn mistaken_signatures_are_told_the_fix() {
        for (signature, fix) in [
            (parse_quote!(fn f(record: Record)), "write `&Record`"),
            (parse_quote!(fn f(out: Output)), "write `&mut Output`"),
            (parse_quote!(fn f(order: &Json)), "write `Json`"),
            (parse_quote!(fn f(order: &Order, settings: &Settings)), "as `T`, not `&T`"),
            (parse_quote!(async fn f()), "remove `async`"),
        ] {
            let error = exports(quote!(transform), &signature).unwrap_err().to_string();
            assert!(error.contains(fix), "{error}");
        }
    }
}
