package hdfsclient

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"strconv"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/bobbin/bobbin/hdfsclient/internal/datanode"
	"github.com/bobbin/bobbin/internal/conf"
	"github.com/bobbin/bobbin/internal/ipc"
	"github.com/bobbin/bobbin/internal/ipc/sasl"
	"github.com/bobbin/bobbin/internal/kerberos"
	"github.com/bobbin/bobbin/internal/pb/hdfspb"
)

// hdfs is one HDFS. It makes every call to the NameNode itself, and leaves the
// transfer of each block to package datanode.
type hdfs struct {
	conf      *conf.Config
	names     *nameService
	lease     *lease
	dataNodes *datanode.Client
	defaults  atomic.Pointer[hdfspb.FsServerDefaults]
}

// empty stands for a message whose fields, if it has any, do not matter here.
type empty = emptypb.Empty

func newHDFS(ctx context.Context, c *conf.Config, authority string, id identity, opts Options) (*hdfs, error) {
	service, err := lookUpService(c, authority)
	if err != nil {
		return nil, err
	}
	dial, err := id.toward(ctx, service)
	if err != nil {
		return nil, err
	}
	names := newNameService(c, service, dial, opts.Patient)
	h := &hdfs{conf: c, names: names, lease: newLease(names)}
	h.dataNodes = datanode.NewClient(datanode.Options{
		User: id.user(), Host: opts.Host, UseHostname: keyUseHostname.Get(c),
		ConnectTimeout: timeout(keyConnectTimeout, c), IdleTimeout: timeout(keyIdleTimeout, c),
		ShunTime: keyShunTime.Get(c), NameNode: names.call, Holder: h.lease.holder,
		Policy: ipc.PolicyOf(c), Demands: h.transferDemands,
	})
	return h, nil
}

func (h *hdfs) close() {
	h.lease.close()
	h.names.close()
	h.dataNodes.Close()
}

func (h *hdfs) serverDefaults(ctx context.Context) (*hdfspb.FsServerDefaults, error) {
	if defaults := h.defaults.Load(); defaults != nil {
		return defaults, nil
	}
	var response hdfspb.GetServerDefaultsResponse
	if err := h.names.call(ctx, "getServerDefaults", &empty{}, &response); err != nil {
		return nil, err
	}
	h.defaults.Store(response.GetServerDefaults())
	return response.GetServerDefaults(), nil
}

// transferDemands asks for a key each time, since keys expire.
func (h *hdfs) transferDemands(ctx context.Context) (datanode.Demands, error) {
	defaults, err := h.serverDefaults(ctx)
	if !defaults.GetEncryptDataTransfer() {
		return datanode.Demands{Levels: h.transferLevels()}, err
	}
	var response hdfspb.GetDataEncryptionKeyResponse
	err = h.names.call(ctx, "getDataEncryptionKey", &empty{}, &response)
	return datanode.Demands{Key: response.GetDataEncryptionKey()}, err
}

func (h *hdfs) transferLevels() sasl.Levels {
	switch levels := keyTransferProtection.Get(h.conf); {
	case !kerberos.Enabled(h.conf) || h.names.fellBack():
		return nil
	case len(levels) == 0 && !keyIgnoreSecurePorts.Get(h.conf):
		// A DataNode on an ordinary port does not start without SASL, so only this configuration lacks the key.
		return sasl.Levels{sasl.Privacy, sasl.Integrity, sasl.Authentication}
	default:
		return levels
	}
}

func (h *hdfs) stat(ctx context.Context, p Path) (FileInfo, error) {
	var response hdfspb.GetFileInfoResponse
	if err := h.names.call(ctx, "getFileInfo", &hdfspb.GetFileInfoRequest{Src: &p.path}, &response); err != nil {
		return FileInfo{}, missingBeneathFile(err)
	}
	if response.GetFs() == nil {
		return FileInfo{}, errNotExist
	}
	return toFileInfo(p, response.GetFs()), nil
}

func (h *hdfs) list(ctx context.Context, p Path, located bool) ([]FileInfo, error) {
	var entries []FileInfo
	request := &hdfspb.GetListingRequest{Src: &p.path, StartAfter: []byte{}, NeedLocation: &located}
	for {
		var response hdfspb.GetListingResponse
		if err := h.names.call(ctx, "getListing", request, &response); err != nil {
			return nil, missingBeneathFile(err)
		}
		page := response.GetDirList()
		if page == nil {
			return nil, errNotExist
		}
		for _, status := range page.GetPartialListing() {
			info := toFileInfo(p.Join(string(status.GetPath())), status)
			if located && !info.IsDir {
				if err := refuseUnreadable(status); err != nil {
					return nil, pathError("read", info.Path, err)
				}
			}
			entries, request.StartAfter = append(entries, info), status.GetPath()
		}
		if page.GetRemainingEntries() == 0 {
			return entries, nil
		}
	}
}

func (h *hdfs) blocks(ctx context.Context, p Path) ([]Block, error) {
	located, err := h.locate(ctx, p, 0, -1)
	return toBlocks(located), err
}

// locate returns the blocks that a range touches. A negative length means the rest.
func (h *hdfs) locate(ctx context.Context, p Path, offset, length int64) (*hdfspb.LocatedBlocks, error) {
	request := &hdfspb.GetBlockLocationsRequest{
		Src: &p.path, Offset: new(uint64(offset)), Length: new(uint64(clampRange(offset, length, math.MaxInt64))),
	}
	var response hdfspb.GetBlockLocationsResponse
	if err := h.names.call(ctx, "getBlockLocations", request, &response); err != nil {
		return nil, missingBeneathFile(err)
	}
	if response.GetLocations() == nil {
		return nil, errNotExist
	}
	if err := refuseUnreadable(response.GetLocations()); err != nil {
		return nil, err
	}
	return response.GetLocations(), nil
}

// permissions returns a new entry's bits and, for default ACLs to start from,
// those bits before the umask.
func (h *hdfs) permissions(mode, widest fs.FileMode) (masked, unmasked *hdfspb.FsPermission, err error) {
	if mode != 0 {
		return toPermission(mode), nil, nil
	}
	umask, err := strconv.ParseUint(keyUmask.Get(h.conf), 8, 9)
	if err != nil {
		return nil, nil, h.conf.Invalid(keyUmask.Name, errors.New("want octal digits, such as 022"))
	}
	return toPermission(widest &^ fs.FileMode(umask)), toPermission(widest), nil
}

func (h *hdfs) mkdirs(ctx context.Context, p Path, mode fs.FileMode, parents bool) error {
	masked, unmasked, err := h.permissions(mode, 0o777)
	if err != nil {
		return err
	}
	request := &hdfspb.MkdirsRequest{Src: &p.path, Masked: masked, Unmasked: unmasked, CreateParent: &parents}
	return h.names.call(ctx, "mkdirs", request, &empty{})
}

func (h *hdfs) rename(ctx context.Context, from, to Path, how renaming) error {
	request := &hdfspb.Rename2Request{Src: &from.path, Dst: &to.path, OverwriteDest: new(how == replacing), MoveToTrash: new(how == toTrash)}
	return h.names.call(ctx, "rename2", request, &empty{})
}

func (h *hdfs) remove(ctx context.Context, p Path, recursive bool) error {
	var response hdfspb.DeleteResponse
	if err := h.names.call(ctx, "delete", &hdfspb.DeleteRequest{Src: &p.path, Recursive: &recursive}, &response); err != nil {
		return missingBeneathFile(err)
	}
	if !response.GetResult() {
		return errNotExist
	}
	return nil
}

func (h *hdfs) chmod(ctx context.Context, p Path, mode fs.FileMode) error {
	request := &hdfspb.SetPermissionRequest{Src: &p.path, Permission: toPermission(mode)}
	return missingBeneathFile(h.names.call(ctx, "setPermission", request, &empty{}))
}

func (h *hdfs) chown(ctx context.Context, p Path, owner, group string) error {
	request := &hdfspb.SetOwnerRequest{Src: &p.path}
	if owner != "" {
		request.Username = &owner
	}
	if group != "" {
		request.Groupname = &group
	}
	return missingBeneathFile(h.names.call(ctx, "setOwner", request, &empty{}))
}

func (h *hdfs) setTimes(ctx context.Context, p Path, modified, accessed time.Time) error {
	request := &hdfspb.SetTimesRequest{Src: &p.path, Mtime: toMillis(modified), Atime: toMillis(accessed)}
	return missingBeneathFile(h.names.call(ctx, "setTimes", request, &empty{}))
}
