use std::borrow::Cow;

/// A null key, value or header value.
pub const NULL: Option<&[u8]> = None;

/// Text or bytes for a key, value or header; `None` is null.
pub trait Bytes {
    /// The bytes, unless this is null.
    fn bytes(&self) -> Option<&[u8]>;
}

macro_rules! never_null {
    ($($name:ty),*) => {$(
        impl Bytes for $name {
            #[inline]
            fn bytes(&self) -> Option<&[u8]> {
                Some(self.as_ref())
            }
        }
    )*};
}

never_null!(str, String, [u8], Vec<u8>);

impl<const N: usize> Bytes for [u8; N] {
    fn bytes(&self) -> Option<&[u8]> {
        Some(self)
    }
}

impl<T: Bytes + ToOwned + ?Sized> Bytes for Cow<'_, T> {
    fn bytes(&self) -> Option<&[u8]> {
        T::bytes(self)
    }
}

impl<T: Bytes + ?Sized> Bytes for &T {
    fn bytes(&self) -> Option<&[u8]> {
        T::bytes(self)
    }
}

impl<T: Bytes> Bytes for Option<T> {
    fn bytes(&self) -> Option<&[u8]> {
        self.as_ref()?.bytes()
    }
}
