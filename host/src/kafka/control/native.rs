//! The calls into librdkafka that rdkafka has no safe form of. Each blocks until it is answered.

use std::{
    ffi::{CStr, CString, c_char},
    ptr, slice,
    time::UNIX_EPOCH,
};

use rdkafka::{
    ClientContext, TopicPartitionList, bindings::*, client::Client, error::RDKafkaErrorCode,
};
use secrecy::ExposeSecret;
use wasmill_core::{TopicPartition, config::OAuthClient};

use crate::kafka::{MemberIdentity, security::Token};

type Result<T> = std::result::Result<T, RDKafkaErrorCode>;

/// A pointer that librdkafka gave us to destroy.
struct Owned<T>(*mut T, unsafe extern "C" fn(*mut T));

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        if !self.0.is_null() {
            // SAFETY: the pointer is ours alone, and was paired with its own destructor.
            unsafe { self.1(self.0) }
        }
    }
}

fn check(error: rd_kafka_resp_err_t) -> Result<()> {
    match RDKafkaErrorCode::from(error) {
        RDKafkaErrorCode::NoError => Ok(()),
        code => Err(code),
    }
}

/// # Safety
/// `text` is null or a live C string.
unsafe fn string(text: *const c_char) -> Option<String> {
    // SAFETY: as the caller promises.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

/// # Safety
/// `list` is null or live.
unsafe fn results(
    list: *const rd_kafka_topic_partition_list_t,
) -> Vec<(TopicPartition, Result<()>)> {
    // SAFETY: a live list has `cnt` filled elements, whose topics are C strings.
    unsafe {
        let Some(list) = list.as_ref().filter(|list| list.cnt > 0) else { return Vec::new() };
        let result = |raw: &rd_kafka_topic_partition_t| {
            (
                TopicPartition::new(string(raw.topic).unwrap_or_default(), raw.partition),
                check(raw.err),
            )
        };
        slice::from_raw_parts(list.elems, list.cnt as usize).iter().map(result).collect()
    }
}

/// Has `start` begin a request that answers on a queue, and waits for that answer.
fn answer(
    client: *mut rd_kafka_t,
    start: impl FnOnce(*mut rd_kafka_queue_t) -> Result<()>,
) -> Result<Owned<rd_kafka_event_t>> {
    // SAFETY: every caller holds a reference to the client.
    let queue = Owned(unsafe { rd_kafka_queue_new(client) }, rd_kafka_queue_destroy);
    start(queue.0)?;
    loop {
        // SAFETY: the queue is live. Every request has a timeout of its own, so an event comes.
        let event = Owned(unsafe { rd_kafka_queue_poll(queue.0, -1) }, rd_kafka_event_destroy);
        if !event.0.is_null() {
            // SAFETY: the event is live.
            return check(unsafe { rd_kafka_event_error(event.0) }).map(|()| event);
        }
    }
}

/// Commits `list` with these leader epochs, one for each element, and gives each one's result.
pub fn commit(
    client: &Client<impl ClientContext>,
    list: TopicPartitionList,
    leader_epochs: impl Iterator<Item = i32>,
) -> Result<Vec<(TopicPartition, Result<()>)>> {
    for (index, epoch) in (0..list.count()).zip(leader_epochs) {
        // SAFETY: the list is ours alone, and has this element.
        unsafe { rd_kafka_topic_partition_set_leader_epoch((*list.ptr()).elems.add(index), epoch) };
    }
    let client = client.native_ptr();
    // SAFETY: all are live, and the call copies the list.
    let event = answer(client, |queue| unsafe {
        check(rd_kafka_commit_queue(client, list.ptr(), queue, None, ptr::null_mut()))
    })?;
    // SAFETY: the event answers a commit, and owns the list.
    Ok(unsafe { results(rd_kafka_event_topic_partition_list(event.0)) })
}

/// `None` while the consumer is not a member.
pub fn identity(client: &Client<impl ClientContext>) -> Option<MemberIdentity> {
    // SAFETY: the client is live.
    let raw = unsafe { rd_kafka_consumer_group_metadata(client.native_ptr()) };
    let metadata =
        Owned(ptr::NonNull::new(raw)?.as_ptr(), rd_kafka_consumer_group_metadata_destroy);
    // SAFETY: the metadata is live, and owns its strings.
    let identity = unsafe {
        MemberIdentity {
            member_id: string(rd_kafka_consumer_group_metadata_member_id(metadata.0))?,
            generation: rd_kafka_consumer_group_metadata_generation_id(metadata.0),
            instance_id: string(rd_kafka_consumer_group_metadata_group_instance_id(metadata.0)),
        }
    };
    (identity.generation > 0 && !identity.member_id.is_empty()).then_some(identity)
}

/// Does not block.
pub fn set_token(
    client: &Client<impl ClientContext>,
    token: &Token,
    oauth: &OAuthClient,
) -> Result<()> {
    let text = |text: &str| CString::new(text).map_err(|_| RDKafkaErrorCode::InvalidArgument);
    let (value, principal) = (text(token.value.expose_secret())?, text(&oauth.client_id)?);
    let extensions = oauth.extensions.iter().flat_map(|(name, value)| [text(name), text(value)]);
    let extensions = extensions.collect::<Result<Vec<_>>>()?;
    let mut pointers: Vec<_> = extensions.iter().map(|text| text.as_ptr()).collect();
    let expires = token.expires.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64;
    // Its account of a failure may quote the token, so it is not read.
    let mut cause: [c_char; 128] = [0; _];
    // SAFETY: every string ends in NUL and outlives the call, which copies them, and each array is
    // passed with its own length.
    check(unsafe {
        rd_kafka_oauthbearer_set_token(
            client.native_ptr(),
            value.as_ptr(),
            expires,
            principal.as_ptr(),
            pointers.as_mut_ptr(),
            pointers.len(),
            cause.as_mut_ptr(),
            cause.len(),
        )
    })
}
