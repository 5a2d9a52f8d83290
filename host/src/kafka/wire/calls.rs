//! The requests that the wire plane makes, and the versions that it speaks.

use std::{fmt::Display, ops::RangeInclusive};

use kafka_protocol::{
    ResponseError,
    messages::*,
    protocol::{Decodable, Encodable, HeaderVersion, StrBytes},
};

use crate::kafka::{Error, Result};

pub trait Call: Encodable + HeaderVersion + Send + Sync + 'static {
    type Response: Decodable + HeaderVersion + Send;
    const API: ApiKey;
    const SPOKEN: RangeInclusive<i16>;

    /// How long the broker wants to be left alone.
    fn throttle_millis(_reply: &Self::Response) -> i32 {
        0
    }
}

macro_rules! throttled_calls {
    ($($api:ident: $request:ident -> $response:ident, $versions:expr;)*) => {$(
        impl Call for $request {
            type Response = $response;
            const API: ApiKey = ApiKey::$api;
            const SPOKEN: RangeInclusive<i16> = $versions;

            fn throttle_millis(reply: &Self::Response) -> i32 {
                reply.throttle_time_ms
            }
        }
    )*};
}

// Produce 12, TxnOffsetCommit 5 and EndTxn 5 would opt in to the second transaction protocol.
// Every supported broker speaks the first.
throttled_calls! {
    AddOffsetsToTxn: AddOffsetsToTxnRequest -> AddOffsetsToTxnResponse, 0..=3;
    AddPartitionsToTxn: AddPartitionsToTxnRequest -> AddPartitionsToTxnResponse, 0..=3;
    ApiVersions: ApiVersionsRequest -> ApiVersionsResponse, 2..=2;
    CreateTopics: CreateTopicsRequest -> CreateTopicsResponse, 4..=7;
    DeleteGroups: DeleteGroupsRequest -> DeleteGroupsResponse, 1..=2;
    DescribeConfigs: DescribeConfigsRequest -> DescribeConfigsResponse, 2..=4;
    EndTxn: EndTxnRequest -> EndTxnResponse, 0..=3;
    Fetch: FetchRequest -> FetchResponse, 12..=16;
    FindCoordinator: FindCoordinatorRequest -> FindCoordinatorResponse, 1..=3;
    InitProducerId: InitProducerIdRequest -> InitProducerIdResponse, 0..=4;
    ListGroups: ListGroupsRequest -> ListGroupsResponse, 4..=4;
    ListOffsets: ListOffsetsRequest -> ListOffsetsResponse, 4..=7;
    Metadata: MetadataRequest -> MetadataResponse, 9..=12;
    OffsetCommit: OffsetCommitRequest -> OffsetCommitResponse, 7..=9;
    OffsetFetch: OffsetFetchRequest -> OffsetFetchResponse, 7..=7;
    Produce: ProduceRequest -> ProduceResponse, 7..=11;
    TxnOffsetCommit: TxnOffsetCommitRequest -> TxnOffsetCommitResponse, 3..=3;
}

impl Call for SaslHandshakeRequest {
    type Response = SaslHandshakeResponse;
    const API: ApiKey = ApiKey::SaslHandshake;
    const SPOKEN: RangeInclusive<i16> = 1..=1;
}

impl Call for SaslAuthenticateRequest {
    type Response = SaslAuthenticateResponse;
    const API: ApiKey = ApiKey::SaslAuthenticate;
    const SPOKEN: RangeInclusive<i16> = 1..=2;
}

pub fn text(text: &str) -> StrBytes {
    StrBytes::from_string(text.to_owned())
}

pub fn topic_name(topic: &str) -> TopicName {
    TopicName(text(topic))
}

/// A reply's error code as a result.
pub fn check(code: i16, doing: impl Display) -> Result<()> {
    match ResponseError::try_from_code(code) {
        None => Ok(()),
        Some(error) => Err(Error::from_code(code.into(), error, doing)),
    }
}
