//! The calls into librdkafka that rdkafka has no safe form of. Each blocks until it is answered.

use std::{
    ffi::{CStr, CString, c_char},
    ptr, slice,
    time::{Duration, UNIX_EPOCH},
};

use rdkafka::{
    ClientContext, TopicPartitionList, bindings::*, client::Client, error::RDKafkaErrorCode,
};
use secrecy::ExposeSecret;
use wasmill_core::{TopicPartition, config::OAuthClient, progress::Cursor};

use crate::kafka::{MemberIdentity, security::Token};

type Result<T> = std::result::Result<T, RDKafkaErrorCode>;

/// One partition in a reply.
pub struct Element {
    pub partition: TopicPartition,
    /// The offset is negative where there is none.
    pub cursor: Cursor,
    pub metadata: Vec<u8>,
    pub error: Result<()>,
}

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
/// `error` is null or live.
unsafe fn check_object(error: *const rd_kafka_error_t) -> Result<()> {
    // SAFETY: the function takes null for "no error".
    check(unsafe { rd_kafka_error_code(error) })
}

/// # Safety
/// `text` is null or a live C string.
unsafe fn string(text: *const c_char) -> Option<String> {
    // SAFETY: as the caller promises.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

/// # Safety
/// `first` is null, or the first of `count` values that live for `'a`.
unsafe fn array<'a, T>(first: *const T, count: usize) -> &'a [T] {
    // SAFETY: as the caller promises.
    if first.is_null() { &[] } else { unsafe { slice::from_raw_parts(first, count) } }
}

/// # Safety
/// `raw` was filled in by librdkafka.
unsafe fn element(raw: &rd_kafka_topic_partition_t) -> Element {
    // SAFETY: its topic is a C string, and its metadata has the size that it states.
    unsafe {
        Element {
            partition: TopicPartition::new(string(raw.topic).unwrap_or_default(), raw.partition),
            cursor: Cursor {
                offset: raw.offset,
                leader_epoch: rd_kafka_topic_partition_get_leader_epoch(raw),
            },
            metadata: array(raw.metadata.cast::<u8>(), raw.metadata_size).to_vec(),
            error: check(raw.err),
        }
    }
}

/// # Safety
/// `list` is null or live.
unsafe fn elements(list: *const rd_kafka_topic_partition_list_t) -> Vec<Element> {
    // SAFETY: a live list has `cnt` filled elements.
    unsafe {
        let raw = list.as_ref().map_or(&[][..], |list| array(list.elems, list.cnt as usize));
        raw.iter().map(|raw| element(raw)).collect()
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

fn admin_answer(
    client: *mut rd_kafka_t,
    timeout: Duration,
    start: impl FnOnce(*mut rd_kafka_AdminOptions_t, *mut rd_kafka_queue_t),
) -> Result<Owned<rd_kafka_event_t>> {
    let (any, millis) = (rd_kafka_admin_op_t::RD_KAFKA_ADMIN_OP_ANY, timeout.as_millis() as i32);
    // SAFETY: every caller holds a reference to the client.
    let options =
        Owned(unsafe { rd_kafka_AdminOptions_new(client, any) }, rd_kafka_AdminOptions_destroy);
    // SAFETY: the options are live, and no text is written to an empty buffer.
    check(unsafe {
        rd_kafka_AdminOptions_set_request_timeout(options.0, millis, ptr::null_mut(), 0)
    })?;
    answer(client, |queue| {
        start(options.0, queue);
        Ok(())
    })
}

/// `list`'s offsets are timestamps, or -1 and -2 for the ends. Open transactions count.
pub fn list_offsets(
    client: &Client<impl ClientContext>,
    list: &TopicPartitionList,
    timeout: Duration,
) -> Result<Vec<Element>> {
    let client = client.native_ptr();
    // SAFETY: all four are live, and the call copies the list.
    let event = admin_answer(client, timeout, |options, queue| unsafe {
        rd_kafka_ListOffsets(client, list.ptr(), options, queue);
    })?;
    let mut count = 0;
    // SAFETY: the event answers ListOffsets, and owns all that is read here.
    unsafe {
        let infos = rd_kafka_ListOffsets_result_infos(
            rd_kafka_event_ListOffsets_result(event.0),
            &mut count,
        );
        let read = |&info| element(&*rd_kafka_ListOffsetsResultInfo_topic_partition(info));
        Ok(array(infos, count).iter().map(read).collect())
    }
}

/// All of a group's commits or, once no transaction is changing them, those of some partitions.
pub fn list_commits(
    client: &Client<impl ClientContext>,
    group: &str,
    stable: Option<&TopicPartitionList>,
    timeout: Duration,
) -> Result<Vec<Element>> {
    let (client, group) =
        (client.native_ptr(), CString::new(group).or(Err(RDKafkaErrorCode::InvalidGroupId))?);
    // SAFETY: the call copies the name and the list, which may be null.
    let request = unsafe {
        rd_kafka_ListConsumerGroupOffsets_new(
            group.as_ptr(),
            stable.map_or(ptr::null(), |list| list.ptr()),
        )
    };
    let mut request = Owned(request, rd_kafka_ListConsumerGroupOffsets_destroy);
    // SAFETY: all are live, and the call copies the one request.
    let event = admin_answer(client, timeout, |options, queue| unsafe {
        let error =
            rd_kafka_AdminOptions_set_require_stable_offsets(options, stable.is_some().into());
        drop(Owned(error, rd_kafka_error_destroy));
        rd_kafka_ListConsumerGroupOffsets(client, &mut request.0, 1, options, queue);
    })?;
    let mut count = 0;
    // SAFETY: the event answers ListConsumerGroupOffsets, and owns all that is read here.
    unsafe {
        let result = rd_kafka_event_ListConsumerGroupOffsets_result(event.0);
        let groups = rd_kafka_ListConsumerGroupOffsets_result_groups(result, &mut count);
        let &group = array(groups, count).first().ok_or(RDKafkaErrorCode::BadMessage)?;
        check_object(rd_kafka_group_result_error(group))?;
        Ok(elements(rd_kafka_group_result_partitions(group)))
    }
}

pub fn count_members(
    client: &Client<impl ClientContext>,
    group: &str,
    timeout: Duration,
) -> Result<usize> {
    let (client, group) =
        (client.native_ptr(), CString::new(group).or(Err(RDKafkaErrorCode::InvalidGroupId))?);
    // SAFETY: all are live, and the call copies the one name.
    let event = admin_answer(client, timeout, |options, queue| unsafe {
        rd_kafka_DescribeConsumerGroups(client, &mut group.as_ptr(), 1, options, queue);
    })?;
    let mut count = 0;
    // SAFETY: the event answers DescribeConsumerGroups, and owns all that is read here.
    unsafe {
        let result = rd_kafka_event_DescribeConsumerGroups_result(event.0);
        let groups = rd_kafka_DescribeConsumerGroups_result_groups(result, &mut count);
        let &group = array(groups, count).first().ok_or(RDKafkaErrorCode::BadMessage)?;
        check_object(rd_kafka_ConsumerGroupDescription_error(group))?;
        Ok(rd_kafka_ConsumerGroupDescription_member_count(group))
    }
}

/// Commits `list` with these leader epochs, one for each element, and gives each one's result.
pub fn commit(
    client: &Client<impl ClientContext>,
    list: TopicPartitionList,
    leader_epochs: impl Iterator<Item = i32>,
) -> Result<Vec<Element>> {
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
    Ok(unsafe { elements(rd_kafka_event_topic_partition_list(event.0)) })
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
