use std::sync::Arc;

use bottega_skill::{Bundle, Policy, UploadedFile};
use bottega_store::{
    ActivityFilter, Actor, Admitted, Error, File, KeyTerms, Location, NewFile, Order, Origin, Page,
    Purpose, Role, Rules, Scan, Scope, Skill, SkillVersion, Store, generate_key,
};
use futures_util::TryStreamExt;
use object_store::ObjectStore;
use object_store::local::LocalFileSystem;
use tempfile::TempDir;

pub(crate) struct Fixture {
    pub store: Store,
    pub admin: Actor,
    pub location: Location,
    objects: Arc<dyn ObjectStore>,
    _folder: TempDir,
}

impl Fixture {
    pub(crate) async fn new(database_url: Option<String>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (bucket, objects) = match database_url {
            Some(_) => Some(crate::s3::new_bucket().await).unzip(),
            None => (None, None),
        };
        let location = Location { folder: folder.path().to_owned(), database_url, bucket };
        let store = Store::open(&location).await.unwrap();
        let local =
            || Arc::new(LocalFileSystem::new_with_prefix(folder.path().join("blobs")).unwrap());
        let objects = objects.unwrap_or_else(|| local());
        Self {
            objects,
            admin: store.operator("default").await.unwrap(),
            store,
            location,
            _folder: folder,
        }
    }

    /// An admin of another workspace.
    pub(crate) async fn stranger(&self) -> Actor {
        self.store.workspace_create(&self.admin, "other").await.unwrap();
        self.store.operator("other").await.unwrap()
    }

    pub(crate) async fn user(&self) -> Actor {
        let key = generate_key();
        self.store.key_create(&self.admin, KeyTerms::new("user", Role::User), &key).await.unwrap();
        self.store.authenticate(&key, Purpose::Api, Origin::default()).await.unwrap().unwrap().actor
    }

    pub(crate) async fn skill(&self, actor: &Actor, name: &str) -> Result<Skill, Error> {
        let bundle = bundle(name, "First");
        let zip = self.store.blob_stage(bundle.to_zip()?.into()).await?;
        self.store
            .skill_create(
                actor,
                None,
                Admitted { bundle: &bundle, zip, scan: scan(&bundle) },
                Scope::Workspace,
                Rules::Current,
            )
            .await
    }

    pub(crate) async fn version(&self, skill: &Skill, body: &str) -> SkillVersion {
        let bundle = bundle(&skill.name, body);
        let zip = self.store.blob_stage(bundle.to_zip().unwrap().into()).await.unwrap();
        self.store
            .version_create(
                &self.admin,
                &skill.id,
                Admitted { bundle: &bundle, zip, scan: scan(&bundle) },
            )
            .await
            .unwrap()
    }

    pub(crate) async fn file(&self, new: NewFile, content: &'static str) -> Result<File, Error> {
        self.store.file_create(&self.admin, new, self.store.blob_stage(content.into()).await?).await
    }

    pub(crate) async fn activities(&self) -> Vec<String> {
        let listed = self
            .store
            .activity_list(
                &self.admin,
                &ActivityFilter::default(),
                &Page::first(1000, Order::OldestFirst),
            )
            .await;
        listed.unwrap().items.into_iter().map(|activity| activity.kind).collect()
    }

    pub(crate) async fn stored_blobs(&self) -> usize {
        let objects: Vec<_> = self.objects.list(None).try_collect().await.unwrap();
        objects.iter().filter(|object| object.location.as_ref().contains("/blob_")).count()
    }
}

pub(crate) fn bundle(name: &str, body: &str) -> Bundle {
    let contents =
        format!("---\nname: {name}\ndescription: Does things.\n---\n{body}").into_bytes();
    Bundle::from_upload(
        vec![UploadedFile { name: Some("SKILL.md".into()), contents }],
        Policy::Strict,
    )
    .unwrap()
}

pub(crate) async fn install_built_in(store: &Store, bundle: &Bundle) {
    store.skill_install_built_in(bundle, || scan(bundle)).await.unwrap();
}

fn scan(bundle: &Bundle) -> Scan {
    Scan::new(bundle, "test".into(), bottega_scan::scan(bundle))
}

pub(crate) fn is_not_found<T>(result: &Result<T, Error>) -> bool {
    matches!(result, Err(Error::NotFound { .. }))
}
